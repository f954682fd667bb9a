#pragma once

#include <cuda.h>

#include <cstddef>
#include <functional>

// A GPU on the host, which LD_PRELOAD puts under the real CUDA modules. The environment steers it:
//
//     STAND_IN_LATE     the streams whose work is done only when something waits for it: "default", "others",
//                       "all" or, as without it, "none"
//     STAND_IN_BYTES    the largest allocation
//     STAND_IN_COUNTS   a file to which the numbers of launches and of waits are written at exit
//
// Every function here is safe on any thread.
namespace stand_in {

/// How much work a stream had been given at some moment. A new one has been reached.
struct Mark {
  CUstream stream = nullptr;
  std::size_t work = 0;
};

/// Whether this thread has made the GPU current.
bool is_current();

CUstream new_stream();
void queue(CUstream stream, std::function<void()> work);
/// Queues on the default stream, and counts a launch. False unless the GPU is current.
bool launch(std::function<void()> work);

Mark mark(CUstream stream);
bool is_reached(Mark mark);
/// Does the work up to there.
void reach(Mark mark);
/// The same for a thread of the host, which counts as a wait if the stream is the default one.
void wait_for(Mark mark);
/// Not counted, since it comes with freeing memory, which depends on how far a reader ran ahead.
void wait_for_all();

/// Memory that is full of NaN, or null if there is no room. While the default stream is late, only queued
/// work can touch the device's.
void* allocate(std::size_t bytes, bool on_device);
void release(void* memory, bool on_device);

}  // namespace stand_in
