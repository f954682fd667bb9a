include(GoogleTest)

set(MILLSTREAM_TEST_DATA ${PROJECT_SOURCE_DIR}/../shared/data CACHE PATH "Public data sets, for the tests that can use them")

add_library(test_support STATIC support/support.cpp)
target_include_directories(test_support PUBLIC .)
target_compile_definitions(test_support PRIVATE SHARED_DATA="${MILLSTREAM_TEST_DATA}")
target_link_libraries(test_support PUBLIC millstream::pipeline GTest::gmock PRIVATE TBB::tbb)

# These judge where time goes, or have ranks that spin while they wait, so no other test runs beside them.
set(alone "Verdict.*:Profile*:ManyRanks.*:TwoGpuRanks.*")

# One program per folder, made of every test file under it.
function(millstream_tests folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_tests ${sources})
  target_link_libraries(${folder}_tests PRIVATE test_support ${ARGN})
  # Tests spend their time in the libraries, and compile much faster this way.
  set_target_properties(${folder}_tests PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
  target_compile_options(${folder}_tests PRIVATE -O0)
  add_dependencies(${folder}_tests millstream_modules)
  set(discovery ${folder}_tests TEST_PREFIX ${folder}/ DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
  gtest_discover_tests(${discovery} TEST_FILTER -${alone})
  gtest_discover_tests(${discovery} TEST_FILTER ${alone} PROPERTIES RUN_SERIAL ON)
endfunction()

set(opencv external::opencv_core external::opencv_imgproc external::opencv_imgcodecs)
millstream_tests(pipeline nlohmann_json::nlohmann_json TBB::tbb)
target_include_directories(pipeline_tests PRIVATE ../pipeline/src)
millstream_tests(readers millstream::readers ${opencv} JPEG::JPEG TIFF::TIFF ZLIB::ZLIB)
# pyarrow writes the files for these tests.
set_source_files_properties(readers/parquet/parquet_test.cpp datasets/table/table_test.cpp PROPERTIES COMPILE_DEFINITIONS
                            ARROW_DIR="$<$<TARGET_EXISTS:millstream_arrow>:${MILLSTREAM_ARROW_DIR}>")
millstream_tests(datasets millstream::datasets ${opencv} external::lmdb)
millstream_tests(model millstream::model)
millstream_tests(trainer millstream::trainer)
millstream_tests(tools millstream::tasks nlohmann_json::nlohmann_json)
target_compile_definitions(tools_tests PRIVATE COMMAND="$<TARGET_FILE:millstream>" SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                           PREDICT_DIGIT="$<TARGET_FILE:example_predict_digit>" OWN_MODEL="$<TARGET_FILE:example_own_model>")
target_compile_definitions(tools_tests PRIVATE MPIEXEC="$<$<TARGET_EXISTS:millstream_mpi>:${MPIEXEC_EXECUTABLE}>")
add_dependencies(tools_tests millstream example_predict_digit example_own_model)
add_library(plain_file_system MODULE support/plain_file_system.cpp)
target_compile_definitions(tools_tests PRIVATE PLAIN_FILE_SYSTEM="$<TARGET_FILE:plain_file_system>")
add_dependencies(tools_tests plain_file_system)
add_executable(lone_rank support/lone_rank.cpp)
target_link_libraries(lone_rank PRIVATE millstream::trainer)
target_compile_definitions(tools_tests PRIVATE LONE_RANK="$<TARGET_FILE:lone_rank>")
add_dependencies(tools_tests lone_rank)
millstream_tests(gpu millstream::tasks)

# The fast path for JPEG is judged against the plain one, and both are private.
target_include_directories(readers_tests PRIVATE ${PROJECT_SOURCE_DIR}/readers/src)
target_link_libraries(readers_tests PRIVATE fmt::fmt)

# The module's functions are private, so those that need no server are compiled in.
millstream_tests(remote fmt::fmt)
target_sources(remote_tests PRIVATE ../pipeline/src/remote/addresses.cpp ../pipeline/src/remote/settings.cpp)
target_include_directories(remote_tests PRIVATE ${PROJECT_SOURCE_DIR}/pipeline/src)

# An emulated GPU stands in for the backend, which is private.
target_include_directories(model_tests PRIVATE ${PROJECT_SOURCE_DIR}/model/src)
target_compile_definitions(model_tests PRIVATE MODEL_DIR="${PROJECT_SOURCE_DIR}/model")

if(MILLSTREAM_HAS_CUDA)
  target_compile_definitions(model_tests PRIVATE CUDA_MODULE="$<TARGET_FILE:millstream_cuda_maths>")
  target_link_libraries(model_tests PRIVATE fmt::fmt CUDA::cudart_static CUDA::cublas external::cudnn)
  add_subdirectory(stand_in)
endif()

add_test(NAME layout COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/layout_test.py)
add_test(NAME package/install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package_test ${PROJECT_BINARY_DIR})
add_subdirectory(misfits)
