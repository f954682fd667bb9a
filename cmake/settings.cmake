set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

# Option structs are written with designated initialisers that name only some fields.
add_compile_options(-Wall -Wextra -Wpedantic -Wno-missing-field-initializers)
# A fused multiply-add rounds differently, and batches must not depend on the processor.
add_compile_options(-ffp-contract=off)

if(MILLSTREAM_WERROR)
  add_compile_options(-Werror)
endif()
if(MILLSTREAM_ARCH)
  add_compile_options(-march=${MILLSTREAM_ARCH})
endif()
if(MILLSTREAM_SANITIZE)
  # Debian's oneTBB trips the vptr check on correct graphs.
  add_compile_options(-fsanitize=address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()
