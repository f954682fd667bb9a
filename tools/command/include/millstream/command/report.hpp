#pragma once

#include <concepts>
#include <cstdint>
#include <exception>
#include <map>
#include <string>
#include <vector>

#include "millstream/pipeline/profile.hpp"
#include "millstream/tasks/json.hpp"
#include "millstream/trainer/scores.hpp"

namespace millstream::command {

/// A command's result: named values, in order. It is printed to standard output as text, or as one object
/// with `--json`.
class Report {
 public:
  /// The rows of a table. Each row maps a column's name to the text of its cell.
  using Rows = std::vector<std::map<std::string, std::string>>;

  /// Adds a whole number to both the text and the JSON.
  Report& add(const std::string& key, std::integral auto count) {
    return add(key, count, std::to_string(count));
  }
  /// Adds a number to both the text, which rounds it, and the JSON.
  Report& add(const std::string& key, double number);
  /// Adds a string to both the text, which spells out control characters, and the JSON.
  Report& add(const std::string& key, const std::string& text);

  /// Adds a value to the JSON only.
  Report& add_json(const std::string& key, const Json& value);
  /// Adds lines to the end of the text only.
  Report& add_text(const std::string& lines);
  /// Adds a table with these columns to the end of the text only. A table without rows is left out.
  Report& tabulate(const std::string& title, const std::vector<std::string>& columns, const Rows& rows);

  /// Adds a hash as 16 hexadecimal digits.
  Report& add_digest(const std::string& key, std::uint64_t digest);
  /// Adds `samples`, `seconds` and `samples_per_second`.
  Report& add_rate(std::uint64_t samples, double seconds);
  /// Adds `cost`, if the scores have one, and each metric.
  Report& add_scores(const Scores& scores);
  /// Adds `bottleneck` to the text and the JSON, and the other keys of a profile to the JSON only.
  Report& add_profile(const Profile& profile);

  /// Makes the command print this error after the report, and exit with status 1.
  void fail(const Error& error) { failure_ = std::make_exception_ptr(error); }
  /// Throws the error that `fail` was given, if any.
  void throw_if_failed() const {
    if (failure_) std::rethrow_exception(failure_);
  }

  /// The report as `--json` prints it.
  std::string json() const { return Json(members_).text() + '\n'; }
  /// The report as it is printed without `--json`.
  std::string text() const { return lines_ + tables_; }

 private:
  Report& add(const std::string& key, const Json& value, const std::string& text);

  std::vector<Json::Member> members_;
  std::string lines_;
  std::string tables_;
  std::exception_ptr failure_;
};

}  // namespace millstream::command
