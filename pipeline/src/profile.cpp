#include "millstream/pipeline/profile.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "millstream/pipeline/error.hpp"

namespace millstream {

Profile& Profile::operator+=(const Profile& other) {
  if (stages.empty()) return *this = other;
  detail::require(std::ranges::equal(stages, other.stages, {}, &StageProfile::name, &StageProfile::name),
                  "only profiles of the same chain can be added");
  for (std::size_t i = 0; i < stages.size(); ++i) {
    stages[i].items += other.stages[i].items;
    stages[i].bytes += other.stages[i].bytes;
    stages[i].cpu_seconds += other.stages[i].cpu_seconds;
    stages[i].starved_seconds += other.stages[i].starved_seconds;
    stages[i].blocked_seconds += other.stages[i].blocked_seconds;
  }
  seconds += other.seconds;
  waited_seconds += other.waited_seconds;
  skipped += other.skipped;
  return *this;
}

std::string to_string(const Profile& profile) {
  std::string table = fmt::format("{:<16}{:>11}{:>11}{:>9}{:>11}{:>11}\n", "stage", "items", "MB", "CPU s",
                                  "starved s", "blocked s");
  for (const StageProfile& stage : profile.stages) {
    table += fmt::format("{:<16}{:>11}{:>11.1f}{:>9.2f}{:>11.2f}{:>11.2f}\n", stage.name, stage.items,
                         static_cast<double>(stage.bytes) / 1e6, stage.cpu_seconds, stage.starved_seconds,
                         stage.blocked_seconds);
  }
  return table;
}

}  // namespace millstream
