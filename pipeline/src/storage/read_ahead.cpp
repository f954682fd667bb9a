#include <sys/resource.h>

#include <algorithm>
#include <deque>
#include <future>
#include <utility>

#include "millstream/pipeline/detail/memory.hpp"
#include "millstream/pipeline/detail/urls.hpp"
#include "storage/blocks.hpp"
#include "storage/run_scope.hpp"
#include "storage/schemes.hpp"
#include "storage/waiting.hpp"

namespace millstream::detail {
namespace {

// Together, these hide 50 ms of latency up to 320 MiB a second. A request to a server costs more than other
// reads do, so its blocks are twice as large.
constexpr std::size_t largest_block = 1U << 20U;
constexpr std::size_t most_blocks_ahead = 16;
constexpr std::size_t first_bytes_ahead = 4U << 20U;
// A shorter wait costs less than a thread does.
constexpr std::chrono::microseconds long_wait(200);

/// How often this thread has slept. Unlike the clock, that tells slow storage from a busy processor.
long sleeps_so_far() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw;
}

/// A warm file is read in small blocks by the thread that uses them. Each read that has to wait starts reads
/// of the blocks that follow, on threads of their own, and there are more of those each time that one comes
/// late.
class ReadAhead final : public Blocks {
 public:
  ReadAhead(std::unique_ptr<OpenFile> file, std::string name)
      : file_(std::move(file)), name_(std::move(name)), size_(file_->status().size) {}
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;

  ~ReadAhead() override {
    stop_.request_stop();
    ahead_.clear();  // Waits for their threads.
    if (has_share_) memory_->remove_lane();
  }

  std::string_view next() override {
    throw_if_stopped(stop_.get_token(), name_);
    std::string spare;
    if (!ahead_.empty()) {
      std::future<Block>& oldest = ahead_.front();
      if (oldest.wait_for(std::chrono::seconds(0)) != std::future_status::ready) ++depth_;
      while (oldest.wait_for(wait_step) != std::future_status::ready) keep_waiting({});
      std::future<Block> ready = std::move(oldest);
      ahead_.pop_front();
      spare = std::exchange(current_, ready.get()).bytes;
    } else if (size_ == 0 || offset_ < size_) {  // A pipe has no size.
      current_.bytes.resize(usual_size);
      current_ = read_block(offset_, std::move(current_.bytes));
      offset_ += current_.bytes.size();
    } else {
      return {};
    }
    if (current_.waited && offset_ < size_) start_reads(std::move(spare));
    return current_.bytes;
  }

 private:
  struct Block {
    std::string bytes;
    bool waited = false;
  };

  Block read_block(std::uint64_t offset, std::string room) const {
    const long sleeps = sleeps_so_far();
    const auto start = std::chrono::steady_clock::now();
    room.resize(file_->read(offset, room, stop_.get_token()));
    return {std::move(room),
            std::chrono::steady_clock::now() - start > long_wait && sleeps_so_far() > sleeps};
  }

  /// The first read goes into `spare`, since new memory would have to be faulted in and cleared.
  void start_reads(std::string spare) {
    const std::size_t allowed = allowed_bytes();
    const std::size_t size = std::clamp(allowed / 4, usual_size, largest_);
    const std::size_t depth = std::min(depth_, most_blocks_ahead);
    // The block in use and the new one count too.
    while (offset_ < size_ && ahead_.size() < depth && (ahead_.size() + 2) * size <= allowed) {
      const std::size_t count = std::min(size, size_ - offset_);
      if (spare.capacity() < count || spare.capacity() > 2 * size) std::string().swap(spare);
      spare.resize(count);
      ahead_.push_back(
          std::async(std::launch::async, &ReadAhead::read_block, this, offset_, std::exchange(spare, {})));
      offset_ += count;
    }
  }

  /// Once it reads ahead, a stream gets the same share of a run's free memory as each of its lanes.
  std::size_t allowed_bytes() {
    if (memory_ == nullptr) return SIZE_MAX;
    if (!std::exchange(has_share_, true)) memory_->add_lane();
    return memory_->lane_share();
  }

  struct PassOn {
    void operator()() const { stop->request_stop(); }
    std::stop_source* stop;
  };

  std::unique_ptr<OpenFile> file_;
  std::string name_;
  std::uint64_t size_;
  std::size_t largest_ = is_remote(name_) ? 2 * largest_block : largest_block;
  Memory* memory_ = RunScope::memory();
  bool has_share_ = false;
  std::stop_source stop_;
  std::stop_callback<PassOn> with_the_run_{RunScope::stop(), PassOn{&stop_}};

  Block current_;
  std::deque<std::future<Block>> ahead_;
  std::size_t depth_ = first_bytes_ahead / largest_;
  std::uint64_t offset_ = 0;  // Of the first byte that has not been asked for.
};

}  // namespace

std::unique_ptr<Blocks> stored_blocks(std::unique_ptr<OpenFile> file, std::string name) {
  return std::make_unique<ReadAhead>(std::move(file), std::move(name));
}

}  // namespace millstream::detail
