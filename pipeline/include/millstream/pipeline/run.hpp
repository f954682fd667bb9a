#pragma once

#include <cstddef>
#include <iterator>
#include <memory>
#include <optional>
#include <utility>

#include "millstream/pipeline/detail/execution.hpp"

namespace millstream {

/// One pass, or epoch, over a Reader: an input range that owns the work behind it. Advancing onto a failed
/// sample throws its Error and ends the run, unless such samples are skipped. Only `cancel` and `profile` may
/// be called while another thread iterates.
///
/// Destroying a run stops its work. The destructor waits for the calls of your functions that are in
/// progress, so a function that never returns blocks it.
///
///     auto run = reader.open({.seed = 7});
///     for (auto& sample : run) use(sample, run.origin());
///     std::cout << to_string(run.profile());
template <class T>
class Run {
 public:
  /// The input iterator of a Run. A sample is fetched when the iterator is compared or dereferenced, and not
  /// when it is incremented.
  class Iterator {
   public:
    using value_type = T;
    using difference_type = std::ptrdiff_t;

    Iterator() = default;
    explicit Iterator(Run& run) : run_(&run) {}

    /// The current sample, which you may change or move from. It is valid until the next sample is fetched.
    T& operator*() const { return *operator->(); }
    T* operator->() const { return &run_->expect_sample(); }
    Iterator& operator++() {
      run_->pending_ = true;
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const { return !run_->fetch(); }

   private:
    Run* run_ = nullptr;
  };

  /// Internal: runs come from Reader::open.
  explicit Run(std::unique_ptr<detail::Execution> execution)
      : execution_(std::move(execution)),
        cancelled_(&execution_->cancelled()),
        ledger_(&execution_->ledger()) {}

  /// An iterator at the run's current place. A run does not rewind, so open the reader again for another
  /// pass.
  Iterator begin() { return Iterator(*this); }
  std::default_sentinel_t end() const { return {}; }

  /// The file and line that the current sample came from. Throws `std::out_of_range` if the run has ended.
  Origin origin() {
    expect_sample();
    return tag_->origin;
  }
  /// The place just after the last item that the loop has looked at, for OpenOptions::from. It stays valid
  /// after a bad sample has ended the run.
  ///
  /// The first call hashes what the sources list, which means reading a label list, text file or `.npy` file
  /// to its end. That call throws an Error if such a file has changed since the run was opened.
  Position position() const { return ledger_->position(); }
  /// Stops the work, and ends the consumer's loop as if the data had run out. Any thread may call it.
  void cancel() const { execution_->cancel(); }
  /// The run's counters so far. Any thread may call it, during the run or after its end.
  Profile profile() const { return execution_->profile(); }

 private:
  // A sample is fetched when it is looked at, not on ++, so `run | std::views::take(n)` neither waits
  // for sample n + 1 nor throws its error.
  bool fetch() {
    if (std::exchange(pending_, false)) advance();
    return sample_ != nullptr;
  }

  void advance() {
    if (sample_ != nullptr) std::exchange(sample_, nullptr)->reset();
    try {
      while (sample_ == nullptr && !cancelled_->load(std::memory_order_relaxed)) {
        if (!port_.ready()) execution_->fill(port_);
        if (!port_.has_slot()) return *cancelled_ ? void() : ledger_->close();
        const detail::SlotRef<T> slot = port_.next<T>();
        ledger_->enter(slot.tag);
        tag_ = &slot.tag;
        if (slot.value) sample_ = &slot.value;
      }
    } catch (...) {
      cancel();
      throw;
    }
  }

  T& expect_sample() {
    std::optional<T>* sample = fetch() ? sample_ : nullptr;
    if (sample == nullptr || !*sample) throw std::out_of_range("the run has ended");
    return **sample;
  }

  std::unique_ptr<detail::Execution> execution_;
  const std::atomic<bool>* cancelled_;
  detail::Ledger* ledger_;
  detail::Port port_;
  const Tag* tag_ = nullptr;  // With `sample_`, the current slot, which stays in the port.
  std::optional<T>* sample_ = nullptr;
  bool pending_ = true;
};

}  // namespace millstream
