#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "millstream/command/outputs.hpp"
#include "millstream/command/request.hpp"
#include "millstream/pipeline/detail/pending_file.hpp"

namespace millstream::command {

/// Where `infer` puts its predictions. They are lines, on standard output or in the file of --out; or else,
/// with --json alone, part of the report.
class Predictions {
 public:
  /// `kind` tells an earlier file of such lines, which may be replaced, from any other.
  Predictions(const Request& request, const Common& common, const Output& kind);

  /// Whether `finish` needs the predictions as JSON. If not, they need not be kept.
  bool in_report() const { return in_report_; }
  /// Call it for each sample, wherever the predictions go.
  void add_line(const std::string& line);
  Report finish(const Json& predictions);

 private:
  std::string input_;
  bool in_report_;
  std::optional<detail::PendingFile> file_;
  std::uint64_t samples_ = 0;
};

}  // namespace millstream::command
