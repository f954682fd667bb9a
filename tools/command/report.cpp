#include "report.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

namespace millstream::command {

Report& Report::add(std::string key, Value value) {
  entries_.emplace_back(std::move(key), std::move(value));
  return *this;
}

// As text, because many JSON readers round integers this large.
Report& Report::add_digest(std::string key, std::uint64_t digest) {
  return add(std::move(key), fmt::format("{:016x}", digest));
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

std::string Report::json() const {
  auto object = nlohmann::ordered_json::object();
  for (const auto& entry : entries_)
    std::visit([&](const auto& value) { object[entry.first] = value; }, entry.second);
  // File names need not be UTF-8.
  return object.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

std::string Report::text() const {
  std::string lines;
  for (const auto& [key, value] : entries_) {
    if (const auto* count = std::get_if<std::uint64_t>(&value))
      lines += fmt::format("{:<22}{}\n", key, *count);
    if (const auto* number = std::get_if<double>(&value))
      lines += fmt::format("{:<22}{:.{}f}\n", key, *number, *number < 100 ? 4 : 1);
    if (const auto* text = std::get_if<std::string>(&value)) lines += fmt::format("{:<22}{}\n", key, *text);
  }
  return lines;
}

void log(const std::string& line) { fmt::print(stderr, "{}\n", line); }

}  // namespace millstream::command
