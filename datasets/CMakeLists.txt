millstream_library(datasets
  FOLDERS lists ocr mnist ctr squad
  USES millstream::readers
  PRIVATE ICU::uc nlohmann_json::nlohmann_json)
