#include "profile/cache_plan.hpp"

#include <algorithm>
#include <span>

#include "millstream/pipeline/detail/bytes.hpp"
#include "millstream/pipeline/verdict.hpp"
#include "profile/demand.hpp"
#include "profile/forecast.hpp"
#include "profile/headroom.hpp"

namespace millstream {
namespace detail {
namespace {

// What a cache in memory costs, as measured on the machine of docs/performance.md.
constexpr double seconds_per_lookup = 0.3e-6;
constexpr double seconds_per_version = 2.6e-6;  // Of a local file.
constexpr double seconds_per_key_byte = 0.08e-9;
constexpr double seconds_per_copied_byte = 0.14e-9;  // Twice as much once threads share the memory bus.

/// `flat_map` ends in a sequence, and Python's `flat_map` and `filter` put the user's function before the
/// native stage. None has a place for a cache inside it.
bool is_continued(const StageProfile& map, const StageProfile& next) {
  return next.name == "flatten" ||
         (map.takes_gil && !next.takes_gil && (next.name == "filter" || next.name == "flat_map"));
}

double share_found(const StageProfile& lookup) {
  return static_cast<double>(lookup.hits.value_or(0)) /
         static_cast<double>(std::max<std::uint64_t>(lookup.items, 1));
}

}  // namespace

std::optional<CachePlan> CachePlan::best_new(const Profile& work) {
  const std::span stages(work.stages);
  std::optional<CachePlan> best;
  double most_saved = -1;
  for (std::size_t first = 1, end = 1; first < stages.size(); first = ++end) {
    double saved = 0;
    for (; end < stages.size() && stages[end].cacheable; ++end) {
      if (end + 1 < stages.size() && is_continued(stages[end], stages[end + 1])) break;
      saved += thread_seconds(stages[end]) + (stages[end].blocking ? stages[end].asleep_seconds : 0);
    }
    if (end == first || saved <= most_saved) continue;
    best = CachePlan(work, first, end - 1);
    most_saved = saved;
  }
  return best;
}

std::optional<CachePlan> CachePlan::missing(const Profile& work) {
  const std::span stages(work.stages);
  const auto lookup = std::ranges::find_if(stages, [&work](const StageProfile& stage) {
    return stage.hits && share_found(stage) * work.ranks < 0.9;
  });
  const auto cache = std::ranges::find_if(lookup, stages.end(), is_cache);
  if (cache == stages.end()) return std::nullopt;
  return CachePlan(work, lookup + 1 - stages.begin(), cache - 1 - stages.begin());
}

bool CachePlan::is_on_disk() const { return exists() && results().blocking; }

// The slots of other ranks are empty, but a shuffle brings each rank all the samples in time.
double CachePlan::sample_bytes() const {
  return bytes_per_item(results()) * work_->ranks + 2 * slot_overhead;
}

double CachePlan::samples() const { return static_cast<double>(stage().pass_items.value_or(stage().items)); }

double CachePlan::room() const {
  const double kept = exists() ? static_cast<double>(results().reserved) : 0;
  return std::max(0.0, cache_room(*work_) + kept) / sample_bytes();
}

StageProfile CachePlan::new_lookup() const {
  const StageProfile& input = work_->stages[first_ - 1];
  const StageProfile& first = work_->stages[first_];
  const bool has_files = input.names_files || first.name == "read_file";
  const double each = seconds_per_lookup + seconds_per_key_byte * bytes_per_item(input) +
                      (has_files ? seconds_per_version : 0);
  // Slow storage takes about as long to give a file's version as to give a small file.
  return {.name = "cache_lookup",
          .items = first.items,
          .bytes = input.bytes,
          .cpu_seconds = each * static_cast<double>(first.items) / work_->ranks,
          .asleep_seconds = has_files && waits_for_storage(first) ? first.asleep_seconds : 0,
          .blocking = true,
          .most_calls = first.most_calls,
          .hits = 0};
}

Profile CachePlan::holding(double count) const {
  Profile changed = *work_;
  auto first = changed.stages.begin() + static_cast<std::ptrdiff_t>(first_);
  const auto maps = static_cast<std::ptrdiff_t>(last_ + 1 - first_);
  if (!exists()) {
    first = changed.stages.insert(first, new_lookup()) + 1;
    first = changed.stages.insert(first + maps,
                                  {.name = "cache", .items = stage().items, .bytes = stage().bytes}) -
            maps;
  }
  const double found = count / std::max(samples(), 1.0);
  const double left = std::min(1.0, (1 - found) / (1 - share_found(*(first - 1)) * work_->ranks));
  for (StageProfile& map : std::span(first, first + maps)) {
    map.cpu_seconds *= left;
    map.asleep_seconds *= left;
    if (left <= 0) map.bytes = 0;
  }
  StageProfile& cache = *(first + maps);
  const auto copying = [](const StageProfile& stage) {
    return seconds_per_copied_byte * static_cast<double>(stage.bytes);
  };
  cache.cpu_seconds = found * copying(cache) * std::min({changed.threads, changed.cores, 2});
  cache.asleep_seconds = 0;
  cache.reserved = static_cast<std::size_t>(count * sample_bytes());
  // With no decoding in between, the buffers of large batches stay in the processor's cache.
  for (StageProfile& later : std::span(first + maps, changed.stages.end())) {
    if (later.name == "batch" && left <= 0)
      later.cpu_seconds = std::max(later.cpu_seconds / 2, std::min(later.cpu_seconds, copying(later)));
  }
  return changed;
}

}  // namespace detail

std::optional<double> expected_rate_with_cache(const Profile& profile) {
  const Profile work = detail::work_of(profile);
  const auto plan = detail::CachePlan::best_new(work);
  if (!plan) return std::nullopt;
  return detail::rate_after(work, plan->holding(std::min(plan->samples(), plan->room())));
}

}  // namespace millstream
