# Each model is a folder.
millstream_library(tasks
  FOLDERS *
  USES millstream::datasets millstream::trainer
  PRIVATE nlohmann_json::nlohmann_json)
