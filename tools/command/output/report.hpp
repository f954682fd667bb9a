#pragma once

#include <cstdint>
#include <exception>
#include <map>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "millstream/pipeline/profile.hpp"
#include "millstream/trainer/scores.hpp"

namespace millstream::command {

/// What a command has to say on standard output: named values, in order.
class Report {
 public:
  using Records = std::vector<std::map<std::string, std::string>>;
  struct Guess {
    std::string image;
    int label;
    std::vector<float> probabilities;
  };
  struct Answer {
    std::string text;
    std::size_t start;
    float probability;
  };
  struct Reading {
    std::string image;
    std::string text;
    double confidence = 0;
    std::string label;   ///< May be empty,
    std::string origin;  ///< and so may this.
  };
  struct Trial {
    int threads;
    double rate;
    double expected_rate;
    std::string bottleneck;
  };
  struct Weights {
    std::string name;
    Shape shape;
    float first;
    float last;
    float min;
    float max;
  };
  struct Member {
    std::string name;
    std::size_t bytes;
  };
  struct Comparison {
    std::string name;
    bool passed;
    double error;
  };
  using Value =
      std::variant<std::uint64_t, double, std::string, Records, std::vector<float>, std::vector<Guess>,
                   std::vector<Reading>, std::vector<Answer>, std::map<std::string, std::string>,
                   std::vector<std::string>, std::vector<StageProfile>, CopyProfile, std::vector<Trial>,
                   std::vector<Weights>, std::vector<Member>, std::vector<Comparison>>;

  Report& add(std::string key, Value value);
  /// Lines for the end of the text, which JSON leaves out.
  Report& add_text(const std::string& lines);
  /// The same as a table, with these columns.
  Report& tabulate(const std::string& title, const std::vector<std::string>& columns, const Records& rows);
  /// Records that also appear in the text, as these columns.
  Report& add_table(std::string key, const std::vector<std::string>& columns, Records rows);
  Report& add_table(std::string key, std::vector<Reading> readings);
  Report& add_digest(std::string key, std::uint64_t digest);
  /// "samples", "seconds" and "samples_per_second".
  Report& add_rate(std::uint64_t samples, double seconds);
  /// The cost, if there is one, and the metrics.
  Report& add_scores(const Scores& scores);

  /// Makes the command end with this error, once the report has been printed.
  void fail(const Error& error) { failure_ = std::make_exception_ptr(error); }
  void throw_if_failed() const {
    if (failure_) std::rethrow_exception(failure_);
  }

  std::string json() const;
  /// One line per value. Other lists appear only in JSON.
  std::string text() const;

 private:
  std::vector<std::pair<std::string, Value>> entries_;
  std::string tables_;
  std::exception_ptr failure_;
};

/// Progress and warnings go to standard error, with control characters spelt out. A log that is closed or
/// full stops nothing.
void log(std::string_view line);
void log_lines(std::string_view lines);
void log_on_every_rank(std::string_view line);
/// For every rank but the first, which would only repeat it.
void silence_log();

}  // namespace millstream::command
