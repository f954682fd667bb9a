set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
# This is faster, and pip and FetchContent then compile the same translation units that the tests were run on.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE ${MILLSTREAM_UNITY_BATCH})

# nvcc takes none of these.
function(add_cxx_options)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${ARGN}>")
endfunction()

# Option structs are written with designated initialisers that name only some fields.
add_cxx_options(-Wall -Wextra -Wpedantic -Wno-missing-field-initializers)
# A fused multiply-add rounds differently, and batches must not depend on the processor.
add_cxx_options(-ffp-contract=off)
# With no build type, as in many a project that fetches Millstream, CMake would not optimise at all.
add_cxx_options($<$<CONFIG:>:-O3> $<$<CONFIG:>:-DNDEBUG>)

if(MILLSTREAM_WERROR)
  add_cxx_options(-Werror)
endif()
if(MILLSTREAM_ARCH)
  add_cxx_options(-march=${MILLSTREAM_ARCH})
endif()
if(MILLSTREAM_SANITIZE)
  # Debian's oneTBB trips the vptr check on correct graphs.
  add_cxx_options(-fsanitize=address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()
