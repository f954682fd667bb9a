millstream_library(trainer
  SOURCES
    src/averager.cpp
    src/checkpoint.cpp
    src/optimizer.cpp
    src/paddle_parameter.cpp
    src/ranks.cpp
    src/replica.cpp
    src/run_folder.cpp
    src/schedule.cpp
    src/scores.cpp
    src/statistics.cpp
    src/tar.cpp
    src/together.cpp
    src/topology.cpp
    src/trainer.cpp
    src/trainer_state.cpp
  USES millstream::model
  PRIVATE LibArchive::LibArchive ZLIB::ZLIB external::protozero external::xxhash nlohmann_json::nlohmann_json)

if(MPI_CXX_FOUND)
  millstream_module(mpi SOURCES src/modules/mpi.cpp PRIVATE MPI::MPI_CXX)
  target_include_directories(millstream_mpi PRIVATE include)
  if(TARGET external::nccl)
    millstream_module(nccl SOURCES src/modules/nccl.cpp PRIVATE external::nccl)
    target_include_directories(millstream_nccl PRIVATE include)
  endif()
endif()
