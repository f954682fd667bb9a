#include "training.hpp"

#include <fmt/format.h>

#include "flags/commands.hpp"
#include "millstream/tasks/model_kind.hpp"
#include "millstream/trainer/run_folder.hpp"
#include "verbs/profiling.hpp"

namespace millstream::command {

namespace fs = std::filesystem;

void expect_data_and_folder(const Training& flags, bool has_lists) {
  detail::require(has_lists || !flags.train.empty(), "--train is required");
  detail::require(!flags.out.empty(), "--out is required");
}

bool has_begun(const Training& flags) { return flags.resume && fs::exists(RunFolder::latest(flags.out)); }

std::optional<Checkpoint> starting_checkpoint(const Training& flags) {
  if (flags.init.empty()) return std::nullopt;
  return Checkpoint::load(has_begun(flags) ? RunFolder::latest(flags.out) : fs::path(flags.init));
}

std::optional<Ocr> model_to_fine_tune(const Training& flags) {
  const std::optional<Checkpoint> start = starting_checkpoint(flags);
  if (!start || model_kind(*start) != "ocr") return std::nullopt;
  return Ocr::load(*start);
}

void report_pace(const Profile& input, std::uint64_t samples, Report& report) {
  const double share = input.waited_seconds() / input.seconds;
  log_lines(fmt::format("Trained for {:.1f} s, and waited for input {:.2f}% of that time.\n\n{}",
                        input.seconds, 100 * share, to_string(input)));
  report.add_rate(samples, input.seconds).add("input_wait", share);
  add_profile(report, input);
}

void warn_of_quarantine(std::uint64_t skipped, const std::string& list) {
  if (skipped > 0 && !list.empty()) log("warning: bad samples were skipped, and are listed in " + list);
}

std::string left_out_warning(const Scores& scores, const Ocr& ocr) {
  return fmt::format(
      "{}: warning: the label is too long for {} frames; samples left out of the cost for that: {} of {}\n"
      "hint: training with a wider --image-shape, or narrower --pooling, gives more frames",
      detail::one_line(scores.first_left_out), ocr.frames(), scores.left_out, scores.samples);
}

}  // namespace millstream::command
