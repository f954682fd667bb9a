millstream_library(trainer
  FOLDERS checkpoint ranks loop
  USES millstream::model
  PRIVATE LibArchive::LibArchive ZLIB::ZLIB external::deflate external::eigen external::protozero external::xxhash
          nlohmann_json::nlohmann_json)

if(MPI_CXX_FOUND)
  millstream_module(mpi SOURCES src/ranks/modules/mpi.cpp src/ranks/modules/watchdog.cpp PRIVATE MPI::MPI_CXX)
  target_include_directories(millstream_mpi PRIVATE include)
endif()
if(TARGET external::nccl)
  millstream_module(nccl SOURCES src/ranks/modules/nccl.cpp PRIVATE external::nccl)
  target_include_directories(millstream_nccl PRIVATE include)
endif()
