#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "millstream/command/outputs.hpp"
#include "millstream/command/request.hpp"
#include "millstream/pipeline/detail/pending_file.hpp"

namespace millstream::command {

/// Delivers the predictions of `infer`. They are lines on standard output or in the file of `--out`. With
/// `--json` and no `--out`, they are part of the report instead.
class Predictions {
 public:
  /// `kind` recognises an earlier file of such lines. Throws an `Error` if `--out` names any other file.
  Predictions(const Request& request, const Common& common, const Output& kind);

  /// Whether `finish` needs the predictions as JSON. If not, the caller need not keep them.
  bool in_report() const { return in_report_; }
  /// Delivers one sample's line. Call it for every sample, even if the predictions go into the report.
  void add_line(const std::string& line);
  /// Completes the file, and returns the command's report. Throws an `Error` if there was no sample.
  Report finish(const Json& predictions);

 private:
  std::string input_;
  bool in_report_;
  std::optional<detail::PendingFile> file_;
  std::uint64_t samples_ = 0;
};

}  // namespace millstream::command
