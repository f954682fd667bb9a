add_executable(millstream
  common.cpp
  demo.cpp
  dict.cpp
  doctor.cpp
  eval.cpp
  exports.cpp
  flags.cpp
  infer.cpp
  lists.cpp
  main.cpp
  progress.cpp
  read.cpp
  reading.cpp
  report.cpp
  synth.cpp
  train.cpp
  training.cpp)
add_dependencies(millstream millstream_modules)
target_compile_definitions(millstream PRIVATE MILLSTREAM_VERSION="${PROJECT_VERSION}"
                           MILLSTREAM_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
target_link_libraries(millstream PRIVATE millstream::tasks CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json TBB::tbb)
# Nothing here is hot, and the flag parser takes long to optimise.
target_compile_options(millstream PRIVATE -O1)
