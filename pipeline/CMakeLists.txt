millstream_library(pipeline
  SOURCES
    src/batch.cpp
    src/buffer_pool.cpp
    src/columns.cpp
    src/context.cpp
    src/cores.cpp
    src/error.cpp
    src/executor/execution.cpp
    src/executor/lane.cpp
    src/executor/watch.cpp
    src/files.cpp
    src/profile.cpp
    src/random.cpp
    src/tensor.cpp
  PRIVATE TBB::tbb Threads::Threads external::xxhash)
