add_executable(millstream
  charts.cpp
  check.cpp
  common.cpp
  demo.cpp
  dict.cpp
  doctor.cpp
  eval.cpp
  exports.cpp
  flag_kinds.cpp
  flags.cpp
  gnr_answers.cpp
  gnr_samples.cpp
  infer.cpp
  inspect.cpp
  interruption.cpp
  job.cpp
  launch.cpp
  list_flags.cpp
  lists.cpp
  main.cpp
  markup.cpp
  models.cpp
  narrator.cpp
  ocr_readings.cpp
  outputs.cpp
  page.cpp
  prepare.cpp
  profile_files.cpp
  profiling.cpp
  progress.cpp
  read.cpp
  reading.cpp
  report.cpp
  settings_file.cpp
  supervisor.cpp
  synth.cpp
  train.cpp
  train_flags.cpp
  train_ocr.cpp
  training.cpp)
add_dependencies(millstream millstream_modules)
target_compile_definitions(millstream PRIVATE MILLSTREAM_VERSION="${PROJECT_VERSION}"
                           MILLSTREAM_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
target_link_libraries(millstream PRIVATE millstream::tasks CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json TBB::tbb
                      external::toml)
target_compile_definitions(millstream PRIVATE TOML_HEADER_ONLY=0)
# Nothing here is hot, and the flag parser takes long to compile and to optimise.
target_compile_options(millstream PRIVATE -O1)
set_target_properties(millstream PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(millstream PROPERTIES INSTALL_RPATH "$ORIGIN/${to_libraries}")
install(TARGETS millstream)
