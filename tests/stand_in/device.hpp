#pragma once

#include <cuda.h>

#include <cstddef>
#include <functional>
#include <string_view>

// A GPU on the host, which LD_PRELOAD puts under the real CUDA modules. The environment steers it:
//
//     STAND_IN_LATE     the streams whose work is done only when something waits for it: "default", "others",
//                       "all" or, as without it, "none"
//     STAND_IN_BYTES    the largest allocation
//     STAND_IN_COUNTS   a file to which the numbers of launches and of blocking transfers are written at
//                       exit. To save time, products and convolutions are then left out, and new memory is 0.
//     STAND_IN_FLAW     a fault that the tests must notice. "tf32" rounds the operands of products, and the
//                       others ignore a kind of wait: "default_for_stream", "other_for_stream",
//                       "host_for_default", "host_for_other" and "host_for_all"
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
bool has_flaw(std::string_view flaw);

CUstream new_stream();
void queue(CUstream stream, std::function<void()> work);
/// Queues on the default stream, and counts a launch. False unless the GPU is current.
bool launch(std::function<void()> work);
/// Launches a product or a convolution.
bool launch_product(std::function<void()> work);

Mark mark(CUstream stream);
bool is_reached(Mark mark);
/// Does the work up to there.
void reach(Mark mark);
/// Reaches the mark for a thread of the host. That counts as a blocking transfer if it leaves the default
/// stream with nothing to do.
void wait_for(Mark awaited);
/// Does all the work of the default stream, as a blocking transfer.
void drain();
/// Not counted, since it comes with freeing memory, which depends on how far a reader ran ahead.
void wait_for_all();

/// Memory that is full of NaN, or null if there is no room. While the default stream is late, only queued
/// work can touch the device's.
void* allocate(std::size_t bytes, bool on_device);
void release(void* memory, bool on_device);

}  // namespace stand_in
