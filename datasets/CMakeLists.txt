millstream_library(datasets
  SOURCES
    src/avazu.cpp
    src/csv.cpp
    src/ctr.cpp
    src/growing_file.cpp
    src/idx.cpp
    src/images.cpp
    src/label_list.cpp
    src/list_syntax.cpp
    src/mnist.cpp
    src/ocr.cpp
    src/prepare_avazu.cpp
  USES millstream::readers)
