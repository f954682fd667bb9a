#include "millstream/readers/detail/serial_opencv.hpp"

#include <pthread.h>

#include <memory>
#include <opencv2/core.hpp>
#include <opencv2/core/parallel/parallel_backend.hpp>

namespace millstream::detail {
namespace {

/// `cv::setNumThreads(0)` would take oneTBB's locks, to end OpenCV's arena.
class SerialLoops final : public cv::parallel::ParallelForAPI {
 public:
  void parallel_for(int tasks, FN_parallel_for_body_cb_t body, void* data) override { body(0, tasks, data); }
  int getThreadNum() const override { return 0; }
  int getNumThreads() const override { return 1; }
  int setNumThreads(int /*threads*/) override { return 1; }
  const char* getName() const override { return "serial"; }
};

/// OpenCV chooses a backend on first use, under a lock that the child must not find held.
void settle_opencv() { [[maybe_unused]] static const int threads = cv::getNumThreads(); }

[[gnu::constructor]] void keep_opencv_serial_in_forks() {
  pthread_atfork(settle_opencv, nullptr, make_opencv_serial);
}

}  // namespace

void make_opencv_serial() { cv::parallel::setParallelForBackend(std::make_shared<SerialLoops>(), false); }

}  // namespace millstream::detail
