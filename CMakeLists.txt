cmake_minimum_required(VERSION 3.25)
project(millstream VERSION 0.1.0 LANGUAGES CXX)

option(MILLSTREAM_TESTS "Build the tests, examples and benchmarks" OFF)
option(MILLSTREAM_SANITIZE "Build with ASan and UBSan" OFF)
option(MILLSTREAM_WERROR "Treat warnings as errors" OFF)
set(MILLSTREAM_ARCH "" CACHE STRING "The processor to build for, as for -march")

include(cmake/settings.cmake)
include(cmake/dependencies.cmake)
include(cmake/library.cmake)

add_subdirectory(pipeline)
add_subdirectory(readers)
add_subdirectory(datasets)
add_subdirectory(model)
add_subdirectory(trainer)
add_subdirectory(tools/tasks)
add_subdirectory(tools/command)

if(MILLSTREAM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
