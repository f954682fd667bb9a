#include "millstream/command/report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "millstream/pipeline/verdict.hpp"

namespace millstream::command {
namespace {

Json json_of(const StageProfile& stage) {
  return {{"name", stage.name},
          {"items", stage.items},
          {"bytes", stage.bytes},
          {"cpu_seconds", stage.cpu_seconds},
          {"cpu_seconds_per_item", stage.cpu_seconds_per_item()},
          {"asleep_seconds", stage.asleep_seconds},
          {"starved_seconds", stage.starved_seconds},
          {"blocked_seconds", stage.blocked_seconds},
          {"memory", stage.memory}};
}

Json json_of(const CopyProfile& copy) {
  return {{"bytes", copy.bytes},
          {"seconds", copy.seconds},
          {"blocked_seconds", copy.blocked_seconds},
          {"awaited_seconds", copy.awaited_seconds}};
}

}  // namespace

Report& Report::add(const std::string& key, const Json& value, const std::string& text) {
  lines_ += fmt::format("{:<22}{}\n", key, text);
  return add_json(key, value);
}

Report& Report::add(const std::string& key, double number) {
  return add(key, number, fmt::format("{:.{}f}", number, number < 100 ? 4 : 1));
}

Report& Report::add(const std::string& key, const std::string& text) {
  return add(key, text, detail::one_line(text));
}

Report& Report::add_json(const std::string& key, const Json& value) {
  std::erase_if(members_, [&key](const Json::Member& member) { return member.name == key; });
  members_.push_back({key, value});
  return *this;
}

Report& Report::add_text(const std::string& lines) {
  tables_ += lines;
  return *this;
}

Report& Report::tabulate(const std::string& title, const std::vector<std::string>& columns,
                         const Rows& rows) {
  std::vector<std::string> lines(rows.size());
  for (const std::string& column : columns) {
    std::size_t width = 0;
    for (const std::string& line : lines) width = std::max(width, line.size());
    for (std::size_t i = 0; i < rows.size(); ++i)
      lines[i] = fmt::format("{:<{}}  {}", lines[i], width, detail::one_line(rows[i].at(column)));
  }
  if (rows.empty()) return *this;
  return add_text(fmt::format("{} ({})\n{}\n", title, fmt::join(columns, ", "), fmt::join(lines, "\n")));
}

// As text, because many JSON readers round integers this large.
Report& Report::add_digest(const std::string& key, std::uint64_t digest) {
  return add(key, fmt::format("{:016x}", digest));
}

Report& Report::add_rate(std::uint64_t samples, double seconds) {
  return add("samples", samples)
      .add("seconds", seconds)
      .add("samples_per_second", static_cast<double>(samples) / seconds);
}

Report& Report::add_scores(const Scores& scores) {
  if (const auto cost = scores.cost()) add("cost", *cost);
  for (const auto& [name, value] : scores.metrics.values()) add(name, value);
  return *this;
}

Report& Report::add_profile(const Profile& profile) {
  const auto [bottleneck, sentences] = verdict(profile);
  std::vector<Json> stages;
  stages.reserve(profile.stages.size() + 1);
  for (const StageProfile& stage : profile.stages) stages.push_back(json_of(stage));
  stages.push_back(json_of(profile.consumer));
  add("bottleneck", bottleneck).add_json("verdict", sentences).add_json("stages", stages);
  return profile.copy ? add_json("copy", json_of(*profile.copy)) : *this;
}

}  // namespace millstream::command
