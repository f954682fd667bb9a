#pragma once

#include <chrono>
#include <climits>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "millstream/pipeline/error.hpp"
#include "millstream/pipeline/share.hpp"

namespace millstream {
namespace detail {
class Transport;
}

/// The processes that train one model together, each of which is called a rank. Every rank must make the same
/// calls in the same order, on the thread that called `join`. Copies are handles to the same group.
///
///     const Ranks ranks = Ranks::join();
///     Trainer trainer(network, {.ranks = ranks});
class Ranks {
 public:
  /// Makes a group of this process alone.
  Ranks() = default;
  /// Makes a group that communicates through `transport`. Call `join` instead.
  explicit Ranks(std::shared_ptr<detail::Transport> transport);
  /// Joins the processes that `mpirun` or `srun` started together with this one. If there are no others, MPI
  /// is not loaded. Throws an Error if MPI is missing, or joins another number of processes than were
  /// launched.
  ///
  /// Call this once. Unless the program has initialised MPI itself, the last handle finalises it.
  static Ranks join();

  /// The timeout that applies until `set_timeout` is called.
  static constexpr std::chrono::minutes default_timeout{10};
  /// Sets how long the job may be stuck; 0 is no limit. Once no rank has computed, read or written for this
  /// long, the job ends with a message and status 1. Waiting for another rank, or for a GPU that hangs, does
  /// not count as work.
  ///
  /// All ranks call this together, and take rank 0's value. A program that has initialised MPI itself has no
  /// limit.
  void set_timeout(std::chrono::duration<double> timeout) const;

  /// This process's number in the group, from 0.
  int rank() const { return share_.rank; }
  /// The number of ranks.
  int count() const { return share_.ranks; }
  /// This rank's part of each batch, for `OpenOptions::share`.
  Share share() const { return share_; }
  /// This process's number among the ranks on its machine, from 0. Use it to choose a GPU.
  int local_rank() const { return local_rank_; }
  /// How many threads this rank should use. Ranks that may run on the same cores divide them.
  int cores() const;

  /// Sends `bytes` to all ranks, and returns every rank's bytes in the order of the ranks. Together they may
  /// be up to 2 GiB.
  std::vector<std::string> gather(std::string bytes) const;
  /// Returns rank 0's `bytes` on every rank.
  std::string broadcast(std::string bytes) const;
  /// Returns on every rank whether `condition` is true on any rank.
  bool any(bool condition) const;

  /// Ends every rank's process with this exit status. A rank that fails must call this, or the others wait
  /// for it.
  [[noreturn]] void abort(int status) const;

  friend detail::Transport& transport_of(const Ranks& ranks) { return *ranks.transport_; }

 private:
  std::shared_ptr<detail::Transport> transport_;
  Share share_;
  int local_rank_ = 0;
  int own_cores_ = INT_MAX;
};

/// The error that a `Trainer` throws on every rank when one rank fails to read or score a batch. It has the
/// place, cause and hint of that rank's error. Rank 0 can still save a checkpoint before it calls
/// `Ranks::abort`.
class RankFailure : public Error {
 public:
  RankFailure(int rank, const Error& error) : Error(error), rank_(rank) {}

  /// The first rank that failed.
  int rank() const { return rank_; }

 private:
  int rank_;
};

}  // namespace millstream
