#include "progress.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "millstream/command/log.hpp"

namespace millstream::command {
namespace {

bool is_terminal() {
  const char* kind = secure_getenv("TERM");
  return isatty(STDERR_FILENO) == 1 && (kind == nullptr || std::string_view(kind) != "dumb");
}

int terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string clock_time(double seconds) {
  const auto whole = std::llround(seconds);
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

std::string cost_of(const Scores& scores, int decimals) {
  const auto cost = scores.cost();
  return cost ? fmt::format("cost {:.{}f}", *cost, decimals) : "no cost";
}

}  // namespace

Progress::Progress(std::int64_t passes, std::uint64_t samples_per_pass, std::int64_t log_period,
                   std::uint64_t done)
    : passes_(passes),
      total_samples_(static_cast<double>(passes) * static_cast<double>(samples_per_pass)),
      done_before_(static_cast<double>(done)),
      log_period_(log_period),
      on_terminal_(is_terminal()) {}

double Progress::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

void Progress::update(const EndIteration& batch) {
  samples_ += batch.scores.samples;
  recent_ += batch.scores;
  const double now = seconds();
  if (on_terminal_ ? bar_visible_ && now < shown_at_ + 0.2 : ++batches_ % log_period_ != 0) return;
  shown_at_ = now;

  const Scores recent = std::exchange(recent_, {});
  const double share = std::min(1.0, (done_before_ + static_cast<double>(samples_)) / total_samples_);
  const double rate = static_cast<double>(samples_) / now;
  const std::string pass = fmt::format("pass {}/{}", batch.pass + 1, passes_);
  const std::string pace =
      fmt::format("{:.0f} samples/s, {} left", rate, clock_time((1 - share) * total_samples_ / rate));
  if (on_terminal_) {
    draw_bar(pass, share, fmt::format("{:3.0f}% {}, {}", 100 * share, cost_of(recent, 3), pace));
  } else {
    log(fmt::format("{}, batch {}: {}, {}", pass, batch.batch + 1, cost_of(recent, 6), pace));
  }
}

void Progress::say(const std::string& lines) {
  erase_bar();
  log_lines(lines);
}

void Progress::draw_bar(const std::string& before, double share, const std::string& after) {
  const int room = terminal_width() - 1;  // A line that wraps cannot be redrawn.
  const int length = std::clamp(room - static_cast<int>(before.size()) - 52, 4, 40);
  const std::string done(std::lround(share * length), '#');
  const std::string line = fmt::format("{} [{:.<{}}] {}", before, done, length, after);
  std::fprintf(stderr, "\r%.*s\x1B[K", room, line.c_str());
  bar_visible_ = true;
}

void Progress::erase_bar() noexcept {
  if (std::exchange(bar_visible_, false)) std::fputs("\r\x1B[K", stderr);
}

std::string describe(const Scores& scores) {
  std::string text = cost_of(scores, 6);
  for (const auto& [name, value] : scores.metrics.values()) text += fmt::format(", {} {:.4f}", name, value);
  if (scores.skipped > 0) text += fmt::format(", {} skipped", scores.skipped);
  return text;
}

}  // namespace millstream::command
