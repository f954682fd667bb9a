#include "millstream/command/predictions.hpp"

#include <fmt/format.h>

namespace millstream::command {

Predictions::Predictions(const Request& request, const Common& common, const Output& kind)
    : input_(request.input), in_report_(common.json && request.out.empty()) {
  expect_replaceable(request.out, kind);
  if (!request.out.empty()) file_.emplace(request.out);
}

void Predictions::add_line(const std::string& line) {
  ++samples_;
  if (file_) file_->add_line(line);
  if (!file_ && !in_report_) fmt::print("{}\n", line);
}

Report Predictions::finish(const Json& predictions) {
  if (samples_ == 0) throw Error({input_}, {}, "there is nothing to read");
  if (in_report_) return Report().add("samples", samples_).add_json("predictions", predictions);
  if (!file_) return {};
  file_->commit();
  return Report().add("samples", samples_);
}

}  // namespace millstream::command
