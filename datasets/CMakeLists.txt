millstream_library(datasets
  SOURCES
    src/audit.cpp
    src/avazu.cpp
    src/csv.cpp
    src/ctr.cpp
    src/growing_file.cpp
    src/idx.cpp
    src/images.cpp
    src/label_list.cpp
    src/lists/field_names.cpp
    src/lists/json_list.cpp
    src/lists/json_records.cpp
    src/lists/line_layout.cpp
    src/lists/line_syntax.cpp
    src/lists/lmdb_list.cpp
    src/lists/text_list.cpp
    src/mnist.cpp
    src/ocr.cpp
    src/prepare_avazu.cpp
  USES millstream::readers
  PRIVATE nlohmann_json::nlohmann_json)
