millstream_library(readers
  FOLDERS text files records shards parquet tokens image image/geometry image/colour image/augment image/jpeg image/codecs render
  USES millstream::pipeline
  PRIVATE JPEG::JPEG Freetype::Freetype external::harfbuzz ICU::uc external::deflate external::spng external::utf8proc
          external::opencv_core external::opencv_imgproc external::csv
          external::lmdb external::xxhash external::hwy external::protozero nlohmann_json::nlohmann_json)
# Highway's targets are set by macros. Every build gets the same code: tuned for one processor, GCC keeps the lanes'
# state in vector registers, which makes a photo a fifth slower.
millstream_sources(jpeg image/jpeg)
set_source_files_properties(${jpeg} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS "-mtune=generic;-mno-avx512f")

millstream_sources(codecs image/codecs/module)
millstream_module(codecs
  SOURCES ${codecs}
  PRIVATE GIF::GIF TIFF::TIFF external::netpbm external::webp external::opencv_core)
# Its header defines macros with common names.
set_source_files_properties(src/image/codecs/module/netpbm.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(millstream_codecs PRIVATE include)

set_source_files_properties(src/parquet/parquet_file.cpp PROPERTIES COMPILE_DEFINITIONS ARROW_MAJOR="${arrow_major}")
if(TARGET external::arrow)
  millstream_module(arrow SOURCES src/parquet/module/arrow.cpp PRIVATE external::arrow)
  target_include_directories(millstream_arrow PRIVATE include)
  # A Python package's command finds Arrow in the pyarrow beside it. Any other installation gets a copy.
  set_target_properties(millstream_arrow PROPERTIES INSTALL_RPATH_USE_LINK_PATH OFF)
  if(SKBUILD)
    set_property(TARGET millstream_arrow APPEND PROPERTY INSTALL_RPATH "$ORIGIN/../../pyarrow")
  else()
    install(FILES ${arrow_libraries} TYPE LIB)
  endif()
endif()

# A project that fetches Millstream may build only a target of its own, and must still read every format.
if(NOT PROJECT_IS_TOP_LEVEL)
  add_dependencies(millstream_readers millstream_codecs)
  if(TARGET millstream_arrow)
    add_dependencies(millstream_readers millstream_arrow)
  endif()
endif()
