millstream_library(trainer
  SOURCES
    src/averager.cpp
    src/checkpoint.cpp
    src/optimizer.cpp
    src/paddle_parameter.cpp
    src/run_folder.cpp
    src/schedule.cpp
    src/scores.cpp
    src/statistics.cpp
    src/tar.cpp
    src/topology.cpp
    src/trainer.cpp
    src/trainer_state.cpp
  USES millstream::model
  PRIVATE LibArchive::LibArchive ZLIB::ZLIB external::protozero external::xxhash nlohmann_json::nlohmann_json)
