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

/// The processes that train one model together. Every one of them must make the same calls, in the same order
/// and on the thread that joined. Copies are handles to the same group.
///
///     const Ranks ranks = Ranks::join();
///     Trainer trainer(network, {.ranks = ranks});
class Ranks {
 public:
  /// This process alone.
  Ranks() = default;
  explicit Ranks(std::shared_ptr<detail::Transport> transport);
  /// All that mpirun or srun started with this one. If there are no others, MPI is not loaded. Call it once:
  /// unless the program had initialised MPI itself, the last handle finalises it.
  static Ranks join();

  static constexpr std::chrono::minutes default_timeout{10};
  /// The job is ended, with a message and status 1, once no rank has computed, read or written for this long.
  /// Waiting for another rank or for a GPU that hangs is no such work. 0 is no limit. All ranks call this
  /// together, and take rank 0's value. A program that initialised MPI itself has no limit.
  void set_timeout(std::chrono::duration<double> timeout) const;

  int rank() const { return share_.rank; }
  int count() const { return share_.ranks; }
  Share share() const { return share_; }
  /// Among the ranks on this machine, for choosing a GPU.
  int local_rank() const { return local_rank_; }
  /// This rank's part of the cores that it may run on.
  int cores() const;

  /// Every rank's bytes, in order. Together they may come to 2 GiB.
  std::vector<std::string> gather(std::string bytes) const;
  /// Rank 0's bytes.
  std::string broadcast(std::string bytes) const;
  bool any(bool condition) const;

  /// Ends every rank's process. One that fails must call this, or the others wait for it.
  [[noreturn]] void abort(int status) const;

  friend detail::Transport& transport_of(const Ranks& ranks) { return *ranks.transport_; }

 private:
  std::shared_ptr<detail::Transport> transport_;
  Share share_;
  int local_rank_ = 0;
  int own_cores_ = INT_MAX;
};

/// What a Trainer throws on every rank when one of them fails to read or score a batch. It has the parts of
/// that rank's error.
class RankFailure : public Error {
 public:
  RankFailure(int rank, const Error& error) : Error(error), rank_(rank) {}

  /// The first rank that failed.
  int rank() const { return rank_; }

 private:
  int rank_;
};

}  // namespace millstream
