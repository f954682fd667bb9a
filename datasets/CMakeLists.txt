millstream_library(datasets
  SOURCES
    src/images.cpp src/label_list.cpp
    src/list_syntax.cpp
    src/ocr.cpp
  USES millstream::readers)
