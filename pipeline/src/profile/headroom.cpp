#include "profile/headroom.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "millstream/pipeline/detail/bytes.hpp"
#include "millstream/pipeline/detail/memory.hpp"
#include "profile/demand.hpp"

namespace millstream::detail {
namespace {

constexpr double mebibyte = 1U << 20U;

struct Reserved {
  double by_sequences = 0;
  double by_caches = 0;
};

Reserved reserved_in(const Profile& work) {
  Reserved reserved;
  for (const StageProfile& stage : work.stages)
    (is_cache(stage) ? reserved.by_caches : reserved.by_sequences) += static_cast<double>(stage.reserved);
  return reserved;
}

/// How long a stage would hold up a run that had the memory for all its reads at once.
double burden_of(const StageProfile& stage) {
  return stage.cpu_seconds + (stage.blocking ? stage.asleep_seconds / most_waiting_calls : 0);
}

/// The least share of the limit with which a lane keeps up, by the rules of the executor's Pace.
double need_of(std::span<const StageProfile> lane, const Profile& work) {
  double total = 0;
  for (const StageProfile& stage : work.stages) total += burden_of(stage);
  double weight = 0;
  double waited = 0;
  double slot_bytes = 0;
  double slot_seconds = 0;
  for (const StageProfile& stage : lane) {
    weight += burden_of(stage);
    if (!stage.serial && waits_for_storage(stage)) waited += stage.asleep_seconds;
    slot_bytes = std::max(slot_bytes, bytes_per_item(stage) + slot_overhead);
    slot_seconds += stage.cpu_seconds_per_item();
  }
  if (weight <= total / 5) return 0;

  // These are the calls that would be under way at once if nothing held the lane back.
  const double calls = std::ceil(work.threads * weight / total) +
                       std::min<double>(most_waiting_calls, std::round(work.threads * waited / total));
  // A map holds its input and its result at once, and two more slots are on their way in and out.
  const double for_calls = calls > 1 ? 2 * (calls + 2) * slot_bytes : 0;
  // Chunks with less work than this cost a good part of it again in passing.
  constexpr double least_seconds = 250e-6;
  if (waited > 0 || slot_seconds >= least_seconds) return for_calls;
  const double chunk_bytes = std::min(2 * mebibyte, slot_bytes * least_seconds / slot_seconds);
  return std::max(for_calls, 4 * (4 * work.threads + 2) * chunk_bytes);
}

/// Every lane gets the same share, so the neediest decides.
double read_ahead_needed(const Profile& work) {
  double most = 0;
  int lanes = 0;
  for (auto first = work.stages.begin(); first != work.stages.end(); ++lanes) {
    const auto end = std::ranges::find(first + 1, work.stages.end(), true, &StageProfile::serial);
    most = std::max(most, need_of({first, end}, work));
    first = end;
  }
  return most * lanes;
}

}  // namespace

bool is_cache(const StageProfile& stage) { return stage.name == "cache" && !stage.serial; }

double cache_room(const Profile& work) {
  const Reserved reserved = reserved_in(work);
  const double free = std::max(1.0, static_cast<double>(work.memory_limit) - reserved.by_sequences);
  return static_cast<double>(Memory(static_cast<std::size_t>(free)).cache_room()) - reserved.by_caches;
}

bool is_cramped(const Profile& work) {
  const Reserved reserved = reserved_in(work);
  const double free = static_cast<double>(work.memory_limit) - reserved.by_sequences - reserved.by_caches;
  // The margin is for a cache that filled while a sequence held less than its most.
  return cache_room(work) < -reserved.by_caches / 100 || free < read_ahead_needed(work);
}

std::size_t ample_limit(const Profile& work) {
  const Reserved reserved = reserved_in(work);
  const double cached = 1.05 * reserved.by_caches;
  const double kept_from_caches = std::min(cached / 3, 1024 * mebibyte);
  const double mebibytes =
      (reserved.by_sequences + cached + std::max(kept_from_caches, 3 * read_ahead_needed(work))) / mebibyte;
  // To two digits.
  const double unit = std::pow(10, std::max(0.0, std::floor(std::log10(mebibytes)) - 1));
  return static_cast<std::size_t>(std::ceil(mebibytes / unit) * unit * mebibyte);
}

}  // namespace millstream::detail
