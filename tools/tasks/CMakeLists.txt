millstream_library(tasks
  SOURCES
    src/ocr.cpp
    src/ocr_settings.cpp
  USES millstream::datasets millstream::trainer
  PRIVATE nlohmann_json::nlohmann_json)
