#pragma once

#include <mpi.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "activity.hpp"
#include "millstream/trainer/detail/transport.hpp"

namespace millstream::detail {

/// Ends a job in which no rank works any more. A limit on each wait would not do, since all ranks rightly
/// wait for as long as the first one saves.
///
/// On each tick, a thread on every rank tells rank 0 what that rank is doing, and rank 0 judges the job. The
/// others end it only if rank 0 itself falls silent. Time is counted in ticks, so none passes while the whole
/// job is suspended.
class Watchdog {
 public:
  using Seconds = std::chrono::duration<double>;

  /// All ranks make theirs together, with MPI_THREAD_MULTIPLE. `exchanges` rises by one as this rank enters
  /// an exchange, and again as it leaves.
  Watchdog(std::vector<std::string> hosts, const std::atomic<std::uint64_t>& exchanges);

  void set_timeout(Seconds timeout);
  void watch(std::weak_ptr<GpuSums> sums);
  /// Stops the thread, and takes the messages that are on their way. All ranks call this together.
  void finish();

 private:
  enum class State : std::uint8_t { working, waiting, waiting_for_gpu, idle, finished };

  struct Peer {
    State state = State::working;
    int silent_ticks = 0;
  };

  void run(const std::stop_token& stop);
  State own_state(Seconds tick);
  void tell_peers(State state) const;
  /// Whether any peer has told of work.
  bool hear_peers();
  /// Throws an Error if the job is stuck.
  void judge(int most_ticks) const;
  std::string culprits(int most_ticks) const;
  /// Rank 0 exchanges messages with all others, and they with it alone.
  bool is_peer(int rank) const { return (rank == 0) != (rank_ == 0); }

  MPI_Comm world_ = MPI_COMM_NULL;
  int rank_ = 0;
  std::vector<std::string> hosts_;
  std::vector<Peer> peers_;  // By rank.
  int ticks_without_work_ = 0;

  const std::atomic<std::uint64_t>* exchanges_;
  std::uint64_t exchanges_seen_ = 0;
  Activity activity_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  Seconds timeout_{};
  std::vector<std::weak_ptr<GpuSums>> watched_;
  std::jthread thread_;
};

}  // namespace millstream::detail
