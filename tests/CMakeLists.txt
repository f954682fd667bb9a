include(GoogleTest)

add_library(test_support STATIC support/support.cpp)
target_include_directories(test_support PUBLIC .)
target_compile_definitions(test_support PRIVATE SHARED_DATA="${PROJECT_SOURCE_DIR}/../shared/data")
target_link_libraries(test_support PUBLIC millstream::pipeline GTest::gmock PRIVATE TBB::tbb)

# One program per folder, made of every test file in it.
function(millstream_tests folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_tests ${sources})
  target_link_libraries(${folder}_tests PRIVATE test_support ${ARGN})
  # Tests spend their time in the libraries, and compile much faster this way.
  target_compile_options(${folder}_tests PRIVATE -Og)
  gtest_discover_tests(${folder}_tests TEST_PREFIX ${folder}/ DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
endfunction()

millstream_tests(pipeline)
