# Each process takes seconds to import torch, so these are few.
function(millstream_python_test name)
  add_test(NAME python/${name} COMMAND ${Python_EXECUTABLE} -m pytest -q -p no:cacheprovider ${ARGN}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  # Without cached bytecode, every process would compile torch anew. Some tests allow a loop a second to end.
  set_tests_properties(python/${name} PROPERTIES RUN_SERIAL ON TIMEOUT 1800 ENVIRONMENT
    "PYTHONPATH=${PROJECT_BINARY_DIR}/python;PYTHONDONTWRITEBYTECODE=;PYTHONPYCACHEPREFIX=${PROJECT_BINARY_DIR}/pycache")
  set_property(TEST python/${name} APPEND PROPERTY ENVIRONMENT COMMAND=$<TARGET_FILE:millstream> ORT_DISABLE_TELEMETRY=1
               MILLSTREAM_TEST_DATA=${MILLSTREAM_TEST_DATA})
  if(TARGET stand_in)
    set_property(TEST python/${name} APPEND PROPERTY ENVIRONMENT STAND_IN=$<TARGET_FILE:stand_in>)
  endif()
endfunction()

file(GLOB for_torch CONFIGURE_DEPENDS test_torch_*.py)
file(GLOB others CONFIGURE_DEPENDS test_*.py)
list(REMOVE_ITEM others ${for_torch} ${CMAKE_CURRENT_SOURCE_DIR}/test_ray_example.py)
millstream_python_test(ray test_ray_example.py)
millstream_python_test(package ${others})
millstream_python_test(torch ${for_torch})
