millstream_library(datasets
  FOLDERS lists ocr mnist ctr table encoder squad
  USES millstream::readers
  PRIVATE ICU::uc external::xxhash nlohmann_json::nlohmann_json)
