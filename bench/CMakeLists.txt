# For quoted includes only, or the script named compare would stand in for the standard header.
add_compile_options(-iquote${CMAKE_CURRENT_SOURCE_DIR})

add_executable(engine_bench pipeline/engine.cpp)
target_link_libraries(engine_bench PRIVATE millstream::pipeline benchmark::benchmark_main)

# The bare loops borrow the readers' private kernels.
add_executable(image_loops readers/image_loops.cpp readers/bare_loop.cpp)
target_include_directories(image_loops PRIVATE ${PROJECT_SOURCE_DIR}/readers/src)
target_link_libraries(image_loops PRIVATE millstream::datasets fmt::fmt JPEG::JPEG Threads::Threads
                      external::deflate external::opencv_core external::opencv_imgproc)

add_executable(photos_bench readers/photos.cpp)
target_link_libraries(photos_bench PRIVATE millstream::readers fmt::fmt)

add_executable(promises_bench readers/promises.cpp)
target_link_libraries(promises_bench PRIVATE millstream::datasets fmt::fmt)

add_executable(training_contestant training/contestant.cpp)
target_link_libraries(training_contestant PRIVATE millstream::trainer fmt::fmt)

add_executable(reader_contestant loaders/reader_contestant.cpp)
target_link_libraries(reader_contestant PRIVATE millstream::datasets fmt::fmt)

add_executable(row_loops loaders/row_loops.cpp)
target_link_libraries(row_loops PRIVATE fmt::fmt Threads::Threads)

# What bench/compare runs.
add_custom_target(contestants)
add_dependencies(contestants reader_contestant row_loops image_loops training_contestant engine_bench millstream)

if(MILLSTREAM_HAS_CUDA)
  add_executable(copy_bench pipeline/copy.cpp)
  target_link_libraries(copy_bench PRIVATE millstream::pipeline benchmark::benchmark_main CUDA::cudart_static)
  add_dependencies(copy_bench millstream_modules)

  add_library(photo_feed MODULE gpu/photo_feed.cpp)
  target_link_libraries(photo_feed PRIVATE millstream::readers)
endif()
