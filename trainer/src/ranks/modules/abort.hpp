#pragma once

#include <mpi.h>

#include <chrono>
#include <thread>

namespace millstream::detail {

/// Ends all ranks, after a pause in which the launcher can pass on what this one has just printed. Slurm
/// drops whatever it has not forwarded when the job is aborted.
inline void abort_job(int status) {
  std::this_thread::sleep_for(std::chrono::milliseconds(500));
  MPI_Abort(MPI_COMM_WORLD, status);
}

}  // namespace millstream::detail
