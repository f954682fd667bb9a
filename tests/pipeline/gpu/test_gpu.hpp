#pragma once

#include <atomic>
#include <chrono>
#include <cstring>
#include <functional>
#include <future>
#include <list>
#include <mutex>
#include <thread>
#include <utility>

#include "millstream/pipeline/detail/gpu.hpp"
#include "millstream/pipeline/random.hpp"

/// Runs its work in order on other threads, each piece after a random delay.
struct CUstream_st {
 public:
  explicit CUstream_st(int most_microseconds) : most_microseconds_(most_microseconds) {}

  std::shared_future<void> queue(std::function<void()> work, bool delayed = true) {
    const std::scoped_lock lock(mutex_);
    const std::chrono::microseconds delay(delayed ? random_.below(most_microseconds_ + 1) : 0);
    last_ = std::async(std::launch::async, [before = last_, delay, work = std::move(work)]() mutable {
      if (before.valid()) std::exchange(before, {}).wait();
      std::this_thread::sleep_for(delay);
      std::exchange(work, {})();
    });
    return last_;
  }

  /// Ready once the work so far is done.
  std::shared_future<void> mark() {
    const std::scoped_lock lock(mutex_);
    return last_;
  }

 private:
  int most_microseconds_;
  std::mutex mutex_;
  millstream::Random random_{1};
  std::shared_future<void> last_;
};

struct CUevent_st {
  bool has_happened() const {
    return captured.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  }

  std::shared_future<void> captured;
  std::shared_ptr<std::chrono::steady_clock::time_point> time;  ///< Only for a timer.
};

/// A GPU made of threads. It poisons a pinned buffer as soon as it has copied from it, and can be told to
/// ignore one kind of wait. Its default stream is the consumer's.
class TestGpu final : public millstream::detail::Gpu {
 public:
  enum class Ignore : std::uint8_t { nothing, host_wait, copy_wait, consumer_wait };

  struct Options {
    int copy_microseconds = 0;
    int consumer_microseconds = 0;
    Ignore ignore = Ignore::nothing;
    std::size_t largest_allocation = SIZE_MAX;
  };

  explicit TestGpu(const Options& options) : options_(options), consumer_(options.consumer_microseconds) {}

  millstream::Stream consumer() { return &consumer_; }
  static void poison(const void* memory, std::size_t bytes) {
    std::memset(const_cast<void*>(memory), 0xDD, bytes);
  }

  millstream::Device device() const override { return millstream::Device::cuda(); }
  std::string describe() const override { return "test GPU"; }
  void with_context(const std::function<void()>& work) override { work(); }

  std::shared_ptr<std::byte> allocate(std::size_t bytes) override {
    if (bytes > options_.largest_allocation) throw millstream::detail::OutOfGpuMemory();
    return allocate_pinned(bytes);
  }

  // Nothing is freed before the GPU is, so that a missing wait corrupts values and not the heap.
  std::shared_ptr<std::byte> allocate_pinned(std::size_t bytes) override {
    const std::scoped_lock lock(mutex_);
    ++allocations;
    return {std::shared_ptr<void>(), memory_.emplace_back(bytes, std::byte{0xDD}).data()};
  }

  std::shared_ptr<CUstream_st> make_stream() override {
    return streams_.emplace_back(std::make_shared<CUstream_st>(options_.copy_microseconds));
  }
  std::shared_ptr<CUevent_st> make_event() override { return std::make_shared<CUevent_st>(); }
  std::shared_ptr<CUevent_st> make_timer() override {
    return std::make_shared<CUevent_st>(
        CUevent_st{.time = std::make_shared<std::chrono::steady_clock::time_point>()});
  }

  void copy(void* to, const void* from, std::size_t bytes, millstream::Stream stream) override {
    ++copies;
    if (stream == nullptr) stream = consumer();
    stream->queue([=] {
      std::memcpy(to, from, bytes);
      poison(from, bytes);
    });
  }

  void record(CUevent_st* event, millstream::Stream stream) override {
    if (stream == nullptr) stream = consumer();
    if (event->time) stream->queue([time = event->time] { *time = std::chrono::steady_clock::now(); }, false);
    event->captured = stream->mark();
  }

  void wait(millstream::Stream stream, CUevent_st* event) override {
    if (options_.ignore == (stream == consumer() ? Ignore::consumer_wait : Ignore::copy_wait)) return;
    if (event->captured.valid()) stream->queue([captured = event->captured] { captured.wait(); }, false);
  }

  void synchronize(CUevent_st* event) override {
    if (std::this_thread::get_id() == consumer_thread_) ++consumer_blocks;
    if (options_.ignore != Ignore::host_wait && event->captured.valid()) event->captured.wait();
  }

  std::optional<double> seconds_between(CUevent_st* from, CUevent_st* to) override {
    if (!from->has_happened() || !to->has_happened()) return std::nullopt;
    return std::chrono::duration<double>(*to->time - *from->time).count();
  }

  std::atomic<int> allocations = 0;
  std::atomic<int> copies = 0;
  std::atomic<int> consumer_blocks = 0;

 private:
  Options options_;
  std::thread::id consumer_thread_ = std::this_thread::get_id();
  std::mutex mutex_;
  std::list<std::vector<std::byte>> memory_;
  // After the memory, since destroying a stream waits for its work.
  std::vector<std::shared_ptr<CUstream_st>> streams_;
  CUstream_st consumer_;
};
