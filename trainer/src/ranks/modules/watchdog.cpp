#include "watchdog.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <utility>

#include "abort.hpp"

namespace millstream::detail {
namespace {

constexpr int least_ticks = 20;
constexpr Watchdog::Seconds longest_tick{10};

constexpr const char* hint_for_stuck_job =
    "if a rank may rightly rest for so long, raise --stuck-minutes or Ranks::set_timeout";

/// The rank's own thread may never return from where it waits, so nothing can be thrown to it.
void end_job(int rank, const Error& error) {
  std::string text = fmt::format("rank {}: {}\n", rank, error.what());
  if (!error.hint().empty()) text += "hint: " + error.hint() + '\n';
  std::fputs(text.c_str(), stderr);
  alarm(10);  // The launcher may be out of reach as well.
  abort_job(1);
}

}  // namespace

Watchdog::Watchdog(std::vector<std::string> hosts, const std::atomic<std::uint64_t>& exchanges)
    : hosts_(std::move(hosts)), peers_(hosts_.size()), exchanges_(&exchanges) {
  MPI_Comm_dup(MPI_COMM_WORLD, &world_);
  MPI_Comm_rank(world_, &rank_);
  thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

void Watchdog::set_timeout(Seconds timeout) {
  const std::scoped_lock lock(mutex_);
  timeout_ = timeout;
  changed_.notify_one();
}

void Watchdog::watch(std::weak_ptr<GpuSums> sums) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(watched_, [](const auto& earlier) { return earlier.expired(); });
  watched_.push_back(std::move(sums));
}

void Watchdog::finish() {
  thread_ = {};
  tell_peers(State::finished);
  for (int rank = 0; rank < std::ssize(peers_); ++rank) {
    for (State& state = peers_[rank].state; is_peer(rank) && state != State::finished;)
      MPI_Recv(&state, 1, MPI_BYTE, rank, 0, world_, MPI_STATUS_IGNORE);
  }
}

void Watchdog::run(const std::stop_token& stop) try {
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    const Seconds timeout = timeout_;
    const Seconds tick = timeout.count() > 0 ? std::min(timeout / least_ticks, longest_tick) : longest_tick;
    if (changed_.wait_for(lock, stop, tick, [&] { return timeout_ != timeout; }) || stop.stop_requested()) {
      ticks_without_work_ = 0;
      for (Peer& peer : peers_) peer.silent_ticks = 0;
      continue;
    }
    const State state = peers_[rank_].state = own_state(tick);
    tell_peers(state);
    const bool has_worked = hear_peers() || state == State::working;
    ticks_without_work_ = has_worked ? 0 : ticks_without_work_ + 1;
    if (timeout.count() > 0) judge(static_cast<int>(std::lround(timeout / tick)));
  }
} catch (const Error& error) {
  end_job(rank_, error);
}

/// Both MPI and CUDA spin while they wait, so the use of a core alone does not show work.
Watchdog::State Watchdog::own_state(Seconds tick) {
  const bool is_active = activity_.has_worked(tick);
  bool gpu_is_moving = true;
  for (const auto& watched : watched_) {
    if (const auto sums = watched.lock(); sums && !sums->is_moving()) gpu_is_moving = false;
  }
  const std::uint64_t exchanges = *exchanges_;
  if (std::exchange(exchanges_seen_, exchanges) != exchanges) return State::working;
  if (!gpu_is_moving) return State::waiting_for_gpu;
  if (exchanges % 2 == 1) return State::waiting;
  return is_active ? State::working : State::idle;
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): nothing may wait for a peer that could be stuck.
void Watchdog::tell_peers(State state) const {
  static constexpr std::array<std::uint8_t, 5> messages{0, 1, 2, 3, 4};  // They outlive their sending.
  for (int rank = 0; rank < std::ssize(peers_); ++rank) {
    if (!is_peer(rank)) continue;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Isend(&messages.at(static_cast<std::size_t>(state)), 1, MPI_BYTE, rank, 0, world_, &request);
    MPI_Request_free(&request);
  }
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

bool Watchdog::hear_peers() {
  for (int rank = 0; rank < std::ssize(peers_); ++rank) peers_[rank].silent_ticks += is_peer(rank) ? 1 : 0;
  bool has_worked = false;
  // A probe that finds nothing makes MPI look at the network, so the next one may.
  for (int misses = 0; misses < 3;) {
    int found = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, 0, world_, &found, &status);
    misses = found != 0 ? 0 : misses + 1;
    if (found == 0) continue;
    Peer& peer = peers_[status.MPI_SOURCE];
    MPI_Recv(&peer.state, 1, MPI_BYTE, status.MPI_SOURCE, 0, world_, MPI_STATUS_IGNORE);
    peer.silent_ticks = 0;
    has_worked = has_worked || peer.state == State::working;
  }
  return has_worked;
}

void Watchdog::judge(int most_ticks) const {
  if (rank_ == 0 && ticks_without_work_ >= most_ticks) {
    throw Error(fmt::format("the job is stuck, since no rank has worked for {:g} s: {}", timeout_.count(),
                            culprits(most_ticks)),
                hint_for_stuck_job);
  }
  if (peers_[0].silent_ticks >= most_ticks) {
    throw Error(fmt::format("the job is stuck, since rank 0 on {} has not answered for {:g} s", hosts_[0],
                            timeout_.count()),
                hint_for_stuck_job);
  }
}

std::string Watchdog::culprits(int most_ticks) const {
  constexpr std::size_t most_named = 8;
  std::vector<std::string> named;
  for (std::size_t rank = 0; rank < peers_.size() && named.size() < most_named; ++rank) {
    const auto name = [&](const char* fault) {
      named.push_back(fmt::format("rank {} on {} {}", rank, hosts_[rank], fault));
    };
    if (peers_[rank].silent_ticks > most_ticks / 2) {
      name("does not answer");
    } else if (peers_[rank].state == State::idle) {
      name("is idle");
    } else if (peers_[rank].state == State::waiting_for_gpu) {
      name("waits for its GPU");
    }
  }
  return named.empty() ? "they all wait for each other" : fmt::to_string(fmt::join(named, ", "));
}

}  // namespace millstream::detail
