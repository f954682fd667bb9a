#include "millstream/pipeline/profile.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "millstream/pipeline/error.hpp"
#include "millstream/pipeline/verdict.hpp"
#include "profile/forecast.hpp"
#include "profile/history.hpp"
#include "profile/stopwatch.hpp"

namespace millstream {
namespace {

void add_to(StageProfile& sum, const StageProfile& other) {
  sum.items += other.items;
  sum.bytes += other.bytes;
  sum.cpu_seconds += other.cpu_seconds;
  sum.asleep_seconds += other.asleep_seconds;
  sum.starved_seconds += other.starved_seconds;
  sum.blocked_seconds += other.blocked_seconds;
  sum.memory = std::max(sum.memory, other.memory);
  sum.most_calls = std::max(sum.most_calls, other.most_calls);
  sum.chunks += other.chunks;
  sum.reserved = std::max(sum.reserved, other.reserved);
  sum.pass_items = std::max(sum.pass_items, other.pass_items);
  if (other.hits) sum.hits = sum.hits.value_or(0) + *other.hits;
}

std::string table_of(const Profile& profile) {
  std::size_t width = profile.consumer.name.size();
  for (const StageProfile& stage : profile.stages) width = std::max(width, stage.name.size());
  std::string table =
      fmt::format("{:<{}}{:>11}{:>10}{:>13}{:>8}{:>10}{:>11}{:>11}{:>9}\n", "stage", width, "items", "MB",
                  "CPU us/item", "CPU s", "asleep s", "starved s", "blocked s", "held MB");
  const auto add_row = [&](const StageProfile& stage) {
    table +=
        fmt::format("{:<{}}{:>11}{:>10.1f}{:>13.3f}{:>8.2f}{:>10.2f}{:>11.2f}{:>11.2f}{:>9.1f}\n", stage.name,
                    width, stage.items, static_cast<double>(stage.bytes) / 1e6,
                    1e6 * stage.cpu_seconds_per_item(), stage.cpu_seconds, stage.asleep_seconds,
                    stage.starved_seconds, stage.blocked_seconds, static_cast<double>(stage.memory) / 1e6);
  };
  std::ranges::for_each(profile.stages, add_row);
  add_row(profile.consumer);
  return table;
}

std::string totals_of(const Profile& profile) {
  std::string text = fmt::format("{} {} in {:.2f} s; threads: {}, cores: {}", profile.samples,
                                 detail::unit_of(profile), profile.seconds, profile.threads, profile.cores);
  if (profile.skipped > 0) text += fmt::format(", skipped: {}", profile.skipped);
  for (const StageProfile& stage : profile.stages) {
    if (stage.hits) text += fmt::format(", cache hits: {} of {}", *stage.hits, stage.items / profile.ranks);
  }
  return text + ".\n";
}

}  // namespace

double Profile::waited_seconds() const {
  return std::max(consumer.starved_seconds, copy ? copy->awaited_seconds : 0);
}

Profile& Profile::operator+=(const Profile& other) {
  if (stages.empty()) return *this = other;
  detail::require(std::ranges::equal(stages, other.stages, {}, &StageProfile::name, &StageProfile::name),
                  "only profiles of the same chain can be added");
  for (std::size_t i = 0; i < stages.size(); ++i) add_to(stages[i], other.stages[i]);
  add_to(consumer, other.consumer);
  if (other.copy) {
    const CopyProfile own = copy.value_or(CopyProfile());
    copy = {own.bytes + other.copy->bytes, own.seconds + other.copy->seconds,
            own.blocked_seconds + other.copy->blocked_seconds,
            own.awaited_seconds + other.copy->awaited_seconds};
  }
  for (std::size_t i = 0, count = other.timeline.size(); i < count && timeline.size() < most_spans; ++i)
    timeline.emplace_back(other.timeline[i]).start += seconds;
  const double cpu_seconds = history.empty() ? 0 : history.back().cpu_seconds;
  for (const Moment& later : std::vector(other.history)) {
    history.push_back({seconds + later.seconds, samples + later.samples, cpu_seconds + later.cpu_seconds,
                       later.resident_bytes});
  }
  detail::thin_out(history);
  for (SlowSample& sample : std::vector(other.slowest)) detail::rank_among(slowest, std::move(sample));
  samples += other.samples;
  skipped += other.skipped;
  seconds += other.seconds;
  start_seconds += other.start_seconds;
  return *this;
}

std::string to_string(const Profile& profile) {
  std::string text = fmt::format("{}\n{}", table_of(profile), totals_of(profile));
  if (const auto& copy = profile.copy) {
    text += fmt::format(
        "Copies to the GPU took {:.2f} s for {:.1f} MB, and waited {:.2f} s for the consumer's stream. That "
        "waited {:.2f} s for them.\n",
        copy->seconds, static_cast<double>(copy->bytes) / 1e6, copy->blocked_seconds, copy->awaited_seconds);
  }
  for (const std::string& sentence : verdict(profile).sentences) text += sentence + '\n';
  return text;
}

}  // namespace millstream
