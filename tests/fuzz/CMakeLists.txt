# Each NAME.cpp is a libFuzzer target, whose entry is fuzz_NAME. tools/fuzz builds and runs them.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
include_directories(${PROJECT_SOURCE_DIR}/readers/src ${PROJECT_SOURCE_DIR}/datasets/src)
link_libraries(millstream::datasets millstream::trainer ZLIB::ZLIB)

if(NOT MILLSTREAM_FUZZ)
  # Never built: it puts the targets before tools/lint.
  add_library(fuzz_targets OBJECT EXCLUDE_FROM_ALL ${sources})
  return()
endif()

foreach(source ${sources})
  cmake_path(GET source STEM name)
  add_executable(fuzz_${name} ${source})
  target_compile_definitions(fuzz_${name} PRIVATE fuzz_${name}=LLVMFuzzerTestOneInput)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()
