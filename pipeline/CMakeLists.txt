millstream_library(pipeline
  SOURCES
    src/batch.cpp
    src/buffer_pool.cpp
    src/cache/cache.cpp
    src/cache/disk_store.cpp
    src/cache/memory_store.cpp
    src/chunk.cpp
    src/columns.cpp
    src/context.cpp
    src/copy_meter.cpp
    src/cores.cpp
    src/demand.cpp
    src/descriptor_permit.cpp
    src/dlpack.cpp
    src/error.cpp
    src/executor/execution.cpp
    src/executor/io_threads.cpp
    src/executor/lane.cpp
    src/executor/meter.cpp
    src/executor/outbox.cpp
    src/executor/stages.cpp
    src/executor/watch.cpp
    src/files.cpp
    src/folder_lock.cpp
    src/gather.cpp
    src/gpu.cpp
    src/ledger.cpp
    src/machine.cpp
    src/memory.cpp
    src/mix.cpp
    src/module.cpp
    src/node.cpp
    src/packed_slots.cpp
    src/pad.cpp
    src/pending_file.cpp
    src/position.cpp
    src/prefetch.cpp
    src/probes.cpp
    src/processor.cpp
    src/profile.cpp
    src/quarantine.cpp
    src/random.cpp
    src/sources.cpp
    src/tags.cpp
    src/tensor.cpp
    src/timeline.cpp
    src/trace.cpp
    src/trace_file.cpp
    src/upload.cpp
    src/verdict.cpp
  PRIVATE TBB::tbb Threads::Threads external::dlpack external::xxhash nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
target_compile_definitions(millstream_pipeline PRIVATE MILLSTREAM_VERSION="${PROJECT_VERSION}")

if(MILLSTREAM_HAS_CUDA)
  millstream_module(cuda_driver SOURCES src/cuda/driver.cpp PRIVATE CUDA::cuda_driver)
  # The toolkit's libcuda is a stub to link against, and must not be found when the program runs.
  set_target_properties(millstream_cuda_driver PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH OFF)
  # NVTX is only headers.
  target_include_directories(millstream_pipeline SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  set_source_files_properties(src/trace.cpp PROPERTIES COMPILE_DEFINITIONS MILLSTREAM_NVTX)
endif()
