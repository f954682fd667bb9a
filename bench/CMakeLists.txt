# For quoted includes only, or the script named compare would stand in for the standard header.
add_compile_options(-iquote${CMAKE_CURRENT_SOURCE_DIR})

add_executable(engine_bench pipeline/engine.cpp)
target_link_libraries(engine_bench PRIVATE millstream::pipeline benchmark::benchmark_main)

# The bare loops borrow the readers' private kernels.
add_executable(image_loops readers/image_loops.cpp readers/bare_loop.cpp)
target_include_directories(image_loops PRIVATE ${PROJECT_SOURCE_DIR}/readers/src)
target_link_libraries(image_loops PRIVATE millstream::datasets fmt::fmt Threads::Threads external::deflate
                      external::opencv_core)

add_executable(photos_bench readers/photos.cpp)
target_link_libraries(photos_bench PRIVATE millstream::readers fmt::fmt)

add_executable(jpeg_loops readers/jpeg_loops.cpp)
target_link_libraries(jpeg_loops PRIVATE millstream::readers fmt::fmt JPEG::JPEG)

add_executable(promises_bench readers/promises.cpp)
target_link_libraries(promises_bench PRIVATE millstream::datasets fmt::fmt)

add_executable(training_contestant training/contestant.cpp)
target_link_libraries(training_contestant PRIVATE millstream::trainer fmt::fmt)

# It is slow to compile and needs oneDNN, so it is built only on request.
option(MILLSTREAM_MATHS_BENCH "Build the benchmark of the CPU's arithmetic against Eigen and oneDNN" OFF)
if(MILLSTREAM_MATHS_BENCH)
  millstream_find(libdnnl-dev dnnl HEADER dnnl.hpp LIBRARY dnnl)
  find_package(OpenMP REQUIRED)
  add_executable(maths_bench maths/main.cpp maths/with_eigen.cpp maths/with_onednn.cpp)
  set_target_properties(maths_bench PROPERTIES UNITY_BUILD OFF)
  target_include_directories(maths_bench PRIVATE ${PROJECT_SOURCE_DIR}/model/src)
  target_compile_options(maths_bench PRIVATE -ffp-contract=fast -fno-math-errno -fno-trapping-math)
  target_link_libraries(maths_bench PRIVATE millstream::trainer fmt::fmt external::eigen external::dnnl OpenMP::OpenMP_CXX)
  target_compile_definitions(maths_bench PRIVATE EIGEN_DONT_PARALLELIZE)
endif()

add_executable(reader_contestant loaders/reader_contestant.cpp)
target_link_libraries(reader_contestant PRIVATE millstream::datasets fmt::fmt)

add_executable(row_loops loaders/row_loops.cpp)
target_link_libraries(row_loops PRIVATE fmt::fmt Threads::Threads)

# What bench/compare runs.
add_custom_target(contestants)
add_dependencies(contestants reader_contestant row_loops image_loops jpeg_loops training_contestant engine_bench millstream
                 millstream_modules)

if(MILLSTREAM_HAS_CUDA)
  add_executable(copy_bench pipeline/copy.cpp)
  target_link_libraries(copy_bench PRIVATE millstream::pipeline benchmark::benchmark_main CUDA::cudart_static)
  add_dependencies(copy_bench millstream_modules)

  add_library(photo_feed MODULE gpu/photo_feed.cpp)
  target_link_libraries(photo_feed PRIVATE millstream::readers)
endif()
