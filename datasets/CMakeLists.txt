millstream_library(datasets
  SOURCES
    src/idx.cpp
    src/images.cpp
    src/label_list.cpp
    src/list_syntax.cpp
    src/ocr.cpp
  USES millstream::readers)
