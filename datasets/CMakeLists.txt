millstream_library(datasets
  FOLDERS lists ocr mnist ctr table encoder squad
  USES millstream::readers
  PRIVATE ICU::uc external::xxhash nlohmann_json::nlohmann_json)

# Preparing a table makes several calls between the library's own files for each cell. This makes them direct.
target_link_options(millstream_datasets PRIVATE LINKER:-Bsymbolic-functions)
