millstream_library(pipeline
  FOLDERS machine storage graph profile batch gpu cache stages executor shards
  PRIVATE TBB::tbb Threads::Threads external::dlpack external::xxhash nlohmann_json::nlohmann_json
          LibArchive::LibArchive ZLIB::ZLIB ${CMAKE_DL_LIBS})
target_compile_definitions(millstream_pipeline PRIVATE MILLSTREAM_VERSION="${PROJECT_VERSION}")

millstream_sources(remote remote)
millstream_module(remote
  SOURCES ${remote}
  PRIVATE CURL::libcurl external::nettle external::pugixml external::xxhash nlohmann_json::nlohmann_json)
target_compile_definitions(millstream_remote PRIVATE MILLSTREAM_VERSION="${PROJECT_VERSION}")

if(MILLSTREAM_HAS_CUDA)
  millstream_module(cuda_driver SOURCES src/gpu/cuda/driver.cpp PRIVATE CUDA::cuda_driver)
  # The toolkit's libcuda is a stub to link against, and must not be found when the program runs.
  set_target_properties(millstream_cuda_driver PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH OFF)
  # NVTX is only headers.
  target_include_directories(millstream_pipeline SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  set_source_files_properties(src/profile/trace.cpp PROPERTIES COMPILE_DEFINITIONS MILLSTREAM_NVTX)
endif()
