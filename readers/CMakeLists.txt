millstream_library(readers
  SOURCES
    src/codecs/jpeg.cpp
    src/codecs/plain_png.cpp
    src/codecs/png.cpp
    src/codecs/unfilter.cpp
    src/decode_image.cpp
    src/font.cpp
    src/image.cpp
    src/label_dictionary.cpp
    src/line_reader.cpp
    src/list_files.cpp
    src/npy.cpp
    src/rendered_words.cpp
    src/resize.cpp
    src/text.cpp
  USES millstream::pipeline
  PRIVATE JPEG::JPEG Freetype::Freetype external::deflate external::spng external::utf8proc
          external::opencv_core external::opencv_imgproc)
