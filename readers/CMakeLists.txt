millstream_library(readers
  SOURCES
    src/bilinear.cpp
    src/byte_stream.cpp
    src/child.cpp
    src/codecs/bmp.cpp
    src/codecs/flatten.cpp
    src/codecs/formats.cpp
    src/codecs/jpeg.cpp
    src/codecs/orientation.cpp
    src/codecs/plain_png.cpp
    src/codecs/png.cpp
    src/codecs/unfilter.cpp
    src/crop.cpp
    src/decode_image.cpp
    src/dictionary_file.cpp
    src/distort.cpp
    src/draw_word.cpp
    src/file.cpp
    src/flip.cpp
    src/folder_walk.cpp
    src/font.cpp
    src/gray.cpp
    src/image.cpp
    src/label_dictionary.cpp
    src/line_reader.cpp
    src/list_files.cpp
    src/listed_stages.cpp
    src/lmdb.cpp
    src/lmdb_pages.cpp
    src/normalize.cpp
    src/npy.cpp
    src/npy_header.cpp
    src/patterns.cpp
    src/plan.cpp
    src/planned.cpp
    src/probe_files.cpp
    src/process.cpp
    src/rendered_words.cpp
    src/resample.cpp
    src/resize.cpp
    src/sheet.cpp
    src/symbols.cpp
    src/tar_reader.cpp
    src/tar_samples.cpp
    src/text.cpp
    src/text_lines.cpp
    src/word_list.cpp
  USES millstream::pipeline
  PRIVATE JPEG::JPEG Freetype::Freetype external::deflate external::spng external::utf8proc
          external::opencv_core external::opencv_imgproc
          external::lmdb external::xxhash LibArchive::LibArchive ZLIB::ZLIB)

millstream_module(codecs
  SOURCES src/codecs/module/gif.cpp src/codecs/module/netpbm.cpp src/codecs/module/tiff.cpp
          src/codecs/module/webp.cpp
  PRIVATE GIF::GIF TIFF::TIFF external::netpbm external::webp external::opencv_core)
# Its header defines macros with common names.
set_source_files_properties(src/codecs/module/netpbm.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(millstream_codecs PRIVATE include)
add_dependencies(millstream_readers millstream_codecs)
