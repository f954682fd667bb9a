#include "report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdio>
#include <nlohmann/json.hpp>
#include <sstream>

namespace millstream {

template <class Json>
void to_json(Json& json, const StageProfile& stage) {
  json = {{"name", stage.name},
          {"items", stage.items},
          {"bytes", stage.bytes},
          {"cpu_seconds", stage.cpu_seconds},
          {"cpu_seconds_per_item", stage.cpu_seconds_per_item()},
          {"asleep_seconds", stage.asleep_seconds},
          {"starved_seconds", stage.starved_seconds},
          {"blocked_seconds", stage.blocked_seconds},
          {"memory", stage.memory}};
}

template <class Json>
void to_json(Json& json, const CopyProfile& copy) {
  json = {{"bytes", copy.bytes},
          {"seconds", copy.seconds},
          {"blocked_seconds", copy.blocked_seconds},
          {"awaited_seconds", copy.awaited_seconds}};
}

}  // namespace millstream

namespace millstream::command {
namespace {
bool log_is_silent = false;
}  // namespace

template <class Json>
void to_json(Json& json, const Report::Guess& guess) {
  json = {{"image", guess.image}, {"label", guess.label}, {"probabilities", guess.probabilities}};
}

template <class Json>
void to_json(Json& json, const Report::Answer& answer) {
  json = {{"text", answer.text}, {"start", answer.start}, {"probability", answer.probability}};
}

template <class Json>
void to_json(Json& json, const Report::Reading& reading) {
  json = {{"image", reading.image}, {"text", reading.text}, {"confidence", reading.confidence}};
  if (!reading.label.empty()) json["label"] = reading.label;
  if (!reading.origin.empty()) json["origin"] = reading.origin;
}

template <class Json>
void to_json(Json& json, const Report::Trial& trial) {
  json = {{"threads", trial.threads},
          {"samples_per_second", trial.rate},
          {"expected_samples_per_second", trial.expected_rate},
          {"bottleneck", trial.bottleneck}};
}

template <class Json>
void to_json(Json& json, const Report::Weights& weights) {
  json = {{"name", weights.name}, {"shape", weights.shape}, {"first", weights.first},
          {"last", weights.last}, {"min", weights.min},     {"max", weights.max}};
}

template <class Json>
void to_json(Json& json, const Report::Member& member) {
  json = {{"name", member.name}, {"bytes", member.bytes}};
}

template <class Json>
void to_json(Json& json, const Report::Comparison& comparison) {
  json = {{"name", comparison.name}, {"passed", comparison.passed}, {"error", comparison.error}};
}

Report& Report::add_text(const std::string& lines) {
  tables_ += lines;
  return *this;
}

Report& Report::add(std::string key, Value value) {
  entries_.emplace_back(std::move(key), std::move(value));
  return *this;
}

Report& Report::tabulate(const std::string& title, const std::vector<std::string>& columns,
                         const Records& rows) {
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

Report& Report::add_table(std::string key, const std::vector<std::string>& columns, Records rows) {
  tabulate(key, columns, rows);
  return add(std::move(key), std::move(rows));
}

Report& Report::add_table(std::string key, std::vector<Reading> readings) {
  Records rows;
  for (const auto& [image, text, confidence, label, origin] : readings) {
    rows.push_back({{"origin", origin},
                    {"image", image},
                    {"label", label},
                    {"text", text},
                    {"confidence", fmt::format("{:.4f}", confidence)}});
  }
  tabulate(key, {"origin", "image", "confidence", "label", "text"}, rows);
  return add(std::move(key), std::move(readings));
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
    if (const auto* text = std::get_if<std::string>(&value))
      lines += fmt::format("{:<22}{}\n", key, detail::one_line(*text));
  }
  return lines + tables_;
}

void log(std::string_view line) {
  if (!log_is_silent) log_on_every_rank(line);
}

void log_lines(std::string_view lines) {
  std::istringstream text{std::string(lines)};
  for (std::string line; std::getline(text, line);) log(line);
}

void log_on_every_rank(std::string_view line) { std::fputs((detail::one_line(line) + '\n').c_str(), stderr); }

void silence_log() { log_is_silent = true; }

}  // namespace millstream::command
