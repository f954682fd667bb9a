#include "millstream/command/report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "millstream/pipeline/detail/scaling.hpp"
#include "millstream/pipeline/verdict.hpp"

namespace millstream::command {
namespace {

Json json_of(const StageProfile& stage) {
  std::vector<Json::Member> members{{"name", stage.name},
                                    {"items", stage.items},
                                    {"bytes", stage.bytes},
                                    {"cpu_seconds", stage.cpu_seconds},
                                    {"cpu_seconds_per_item", stage.cpu_seconds_per_item()},
                                    {"asleep_seconds", stage.asleep_seconds},
                                    {"starved_seconds", stage.starved_seconds},
                                    {"blocked_seconds", stage.blocked_seconds},
                                    {"memory", stage.memory}};
  if (stage.hits) members.push_back({"hits", *stage.hits});
  return members;
}

Json json_of(const Advice& advice) {
  std::string flags = advice.change;
  std::ranges::replace(flags, '\n', ' ');
  return {{"flags", flags}, {"expected_samples_per_second", advice.expected_samples_per_second}};
}

Json json_of(const detail::Scaling::Step& step) {
  return {{"cores", step.cores}, {"expected_samples_per_second", step.samples_per_second}};
}

template <class T>
std::vector<Json> json_of_each(const std::vector<T>& values) {
  std::vector<Json> list;
  list.reserve(values.size());
  for (const T& value : values) list.push_back(json_of(value));
  return list;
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
  const auto [bottleneck, sentences, advice] = verdict(profile);
  std::vector<Json> stages = json_of_each(profile.stages);
  stages.push_back(json_of(profile.consumer));
  add("bottleneck", bottleneck).add_json("verdict", sentences).add_json("advice", json_of_each(advice));
  const detail::Scaling scaling = detail::scaling_of(profile);
  add_json("more_cores", json_of_each(scaling.steps))
      .add_json("serial_seconds_per_sample", scaling.serial_seconds_per_sample)
      .add_json("useful_cores", scaling.useful_cores)
      .add_json("stages", stages);
  return profile.copy ? add_json("copy", json_of(*profile.copy)) : *this;
}

}  // namespace millstream::command
