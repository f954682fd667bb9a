millstream_library(trainer
  SOURCES
    src/checkpoint.cpp
    src/optimizer.cpp
    src/paddle_parameter.cpp
    src/scores.cpp
    src/tar.cpp
    src/trainer.cpp
  USES millstream::model
  PRIVATE LibArchive::LibArchive ZLIB::ZLIB external::protozero external::xxhash)
