# Each process takes seconds to import torch, so these are few.
function(millstream_python_test name)
  add_test(NAME python/${name} COMMAND ${Python_EXECUTABLE} -m pytest -q -p no:cacheprovider ${ARGN}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_property(TEST python/${name} PROPERTY ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
  if(TARGET stand_in)
    set_property(TEST python/${name} APPEND PROPERTY ENVIRONMENT STAND_IN=$<TARGET_FILE:stand_in>)
  endif()
endfunction()

file(GLOB for_torch CONFIGURE_DEPENDS test_torch_*.py)
millstream_python_test(package --ignore-glob=*/test_torch_*.py)
if(for_torch)
  millstream_python_test(torch ${for_torch})
endif()
