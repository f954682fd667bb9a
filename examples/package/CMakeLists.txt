# A project of a user's, which finds an installed Millstream, or fetches it if MILLSTREAM_URL is set.
cmake_minimum_required(VERSION 3.25)
project(words LANGUAGES CXX)

if(MILLSTREAM_URL)
  include(FetchContent)
  FetchContent_Declare(millstream GIT_REPOSITORY ${MILLSTREAM_URL} GIT_TAG main)
  FetchContent_MakeAvailable(millstream)
else()
  find_package(millstream 0.2 REQUIRED COMPONENTS datasets)
endif()

set(PROGRAM main.cpp CACHE STRING "The source file")
add_executable(words ${PROGRAM})
target_link_libraries(words PRIVATE millstream::datasets)
