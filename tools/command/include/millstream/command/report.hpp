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

/// What a verb has to say on standard output: named values, in order.
class Report {
 public:
  using Rows = std::vector<std::map<std::string, std::string>>;

  // Each of these is a line of the text, and a member of the JSON.
  Report& add(const std::string& key, std::integral auto count) {
    return add(key, count, std::to_string(count));
  }
  Report& add(const std::string& key, double number);
  Report& add(const std::string& key, const std::string& text);

  /// A value that the text leaves out.
  Report& add_json(const std::string& key, const Json& value);
  /// Lines for the end of the text, which JSON leaves out.
  Report& add_text(const std::string& lines);
  /// A table with these columns for the end of the text, which JSON leaves out.
  Report& tabulate(const std::string& title, const std::vector<std::string>& columns, const Rows& rows);

  Report& add_digest(const std::string& key, std::uint64_t digest);
  /// "samples", "seconds" and "samples_per_second".
  Report& add_rate(std::uint64_t samples, double seconds);
  /// The cost, if there is one, and the metrics.
  Report& add_scores(const Scores& scores);
  /// "bottleneck", "verdict", "advice", what more cores would give, "stages" and, on a GPU, "copy".
  Report& add_profile(const Profile& profile);

  /// Makes the command end with this error, once the report has been printed.
  void fail(const Error& error) { failure_ = std::make_exception_ptr(error); }
  void throw_if_failed() const {
    if (failure_) std::rethrow_exception(failure_);
  }

  std::string json() const { return Json(members_).text() + '\n'; }
  std::string text() const { return lines_ + tables_; }

 private:
  Report& add(const std::string& key, const Json& value, const std::string& text);

  std::vector<Json::Member> members_;
  std::string lines_;
  std::string tables_;
  std::exception_ptr failure_;
};

}  // namespace millstream::command
