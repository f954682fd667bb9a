#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "millstream/pipeline/error.hpp"
#include "millstream/pipeline/position.hpp"
#include "millstream/pipeline/share.hpp"

namespace millstream {
namespace detail {
struct Phrasebook;
}  // namespace detail

/// What a run does with a sample on which a stage has failed.
enum class OnError : std::uint8_t {
  fail,  ///< Throws the sample's Error when the consumer reaches the sample, and ends the run.
  skip,  ///< Leaves the sample out, so that its batch is one row short, and goes on.
};

/// How Reader::open runs one pass. The callbacks run on the consumer's thread, which is the thread that
/// iterates over the Run, and they may throw to end the run.
struct OpenOptions {
  /// Decides every shuffle and random draw, together with `pass`.
  std::uint64_t seed = 0;
  /// The number of the epoch. Give each epoch its own number to get a new order and new augmentations.
  std::uint64_t pass = 0;
  /// The number of threads that compute, where 0 means `available_cores()`. It cannot exceed oneTBB's
  /// process-wide limit, which is the number of cores unless your program raises it with
  /// `tbb::global_control`. Stages that wait for input run on further threads.
  int threads = 0;
  /// How many samples travel together from one stage to the next. 0 chooses that from their measured cost.
  /// The setting affects only speed.
  std::size_t chunk_size = 0;
  /// The limit, in bytes, on this run's queues, shuffle buffers, unfinished batches, caches and pinned
  /// buffers. 0 means half of the memory of the machine or container, divided among the ranks that `mpirun`,
  /// `srun` or `torchrun` has started on it.
  std::size_t memory = 0;
  /// Where to resume, as Run::position gave it. A position holds its own seed and pass, so you may leave
  /// those options at 0. Opening throws an Error if the position is of another chain, data set, seed or pass.
  std::optional<Position> from;
  /// This rank's part of every batch, for training in several processes. By default a run gives whole
  /// batches.
  Share share;
  /// Also records Profile::timeline, Profile::history and Profile::slowest.
  bool timeline = false;

  /// Whether a bad sample ends the run or is left out.
  OnError on_error = OnError::fail;
  /// The fraction of the samples, from 0 to 1, that may be skipped before the run fails. A few early failures
  /// do not stop a run, because the limit is first applied as if 1,000 samples had been read. At the end of
  /// the pass it is applied as if at least 100 had been read, unless every sample has failed.
  double max_skipped = 0.1;
  /// Called with the error of each skipped sample; `quarantine` makes a callback that lists them in a file.
  /// If this is empty, each skipped sample causes a warning.
  std::function<void(const Error&)> on_skip;

  /// Each time the consumer has waited this long for one item, a warning names the stage and the file that
  /// are holding it up. The run goes on waiting. The time must be positive.
  std::chrono::milliseconds stall_after = std::chrono::seconds(30);
  /// Called with each warning. If this is empty, warnings go to standard error.
  std::function<void(const std::string& warning)> on_warning;
  /// Called twenty times a second while the consumer waits, so that it can attend to a signal or give up by
  /// throwing.
  std::function<void()> on_wait;

  /// Internal: the command and the Python package set this, so that a profile spells its advice as flags or
  /// as Python.
  std::shared_ptr<const detail::Phrasebook> phrasebook;
};

/// The number of cores that this process may use, given its affinity mask and its rank's share of the
/// container's CPU quota.
int available_cores();

}  // namespace millstream
