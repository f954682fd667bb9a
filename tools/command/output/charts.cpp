#include "charts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "markup.hpp"

namespace millstream::command {
namespace {

/// Maps values from `low` to `high` onto pixels from `first` to `last`.
struct Scale {
  double operator()(double value) const { return first + (value - low) / (high - low) * (last - first); }

  /// A handful of round values.
  std::vector<double> ticks() const {
    const double least = (high - low) / 6;
    const double unit = std::pow(10, std::floor(std::log10(least)));
    const std::array multiples{1.0, 2.0, 5.0, 10.0};
    const double step = unit * *std::ranges::lower_bound(multiples, std::min(least / unit, 10.0));
    std::vector<double> values;
    for (auto i = std::llround(std::ceil(low / step)); static_cast<double>(i) * step <= high; ++i)
      values.push_back(static_cast<double>(i) * step);
    return values;
  }

  double low;
  double high;
  double first;
  double last;
};

std::string label_at(double x, double y, const char* anchor, const std::string& text) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor,
                     escaped(text));
}

std::string rule_between(double x1, double y1, double x2, double y2) {
  return fmt::format(R"(<path class="rule" d="M{:.1f} {:.1f}L{:.1f} {:.1f}"/>)", x1, y1, x2, y2);
}

std::string drawing(int width, double height, const std::string& body) {
  return fmt::format(R"(<svg viewBox="0 0 {} {:.0f}" role="img">{}</svg>)", width, height, body);
}

std::vector<TimeSpan> without_idle_io(const Profile& profile) {
  constexpr std::size_t most_io_rows = 4;
  std::map<std::string, double> busy;
  double end = 0;
  for (const TimeSpan& span : profile.timeline) {
    if (span.thread.starts_with("I/O")) busy[span.thread] += span.seconds;
    end = std::max(end, span.start + span.seconds);
  }
  std::vector<std::pair<double, std::string>> ranked;
  ranked.reserve(busy.size());
  for (const auto& [thread, seconds] : busy) ranked.emplace_back(seconds, thread);
  std::ranges::sort(ranked, std::greater());
  for (std::size_t i = 0; i < std::min(most_io_rows, ranked.size()) && ranked[i].first > end / 10; ++i)
    busy.erase(ranked[i].second);

  std::vector<TimeSpan> spans = profile.timeline;
  std::erase_if(spans, [&busy](const TimeSpan& span) { return busy.contains(span.thread); });
  return spans;
}

}  // namespace

std::string color_of(const std::string& stage, const Profile& profile) {
  constexpr std::array colors{"#3b78c4", "#e8892b", "#3d9e63", "#d04f54", "#8d6bc0",
                              "#2aa7b0", "#c9a227", "#d673ad", "#8a6248", "#8bb53c"};
  const auto found = std::ranges::find(profile.stages, stage, &StageProfile::name);
  return found == profile.stages.end() ? "#8b929c" : colors[(found - profile.stages.begin()) % colors.size()];
}

std::string timeline_chart(const Profile& profile) {
  constexpr std::size_t most_drawn = 1500;
  std::vector<TimeSpan> spans = without_idle_io(profile);
  std::ranges::sort(spans, {}, &TimeSpan::start);
  const double end = spans.size() > most_drawn ? spans[most_drawn].start : profile.seconds;
  spans.resize(std::min(spans.size(), most_drawn));

  // By role, and then by number.
  const auto order_of = [](const std::string& thread) {
    return std::tuple(thread.substr(0, thread.find(' ')), thread.size(), thread);
  };
  std::map<decltype(order_of("")), double> rows;
  for (const TimeSpan& span : spans) rows[order_of(span.thread)];
  const double height = rows.size() > 24 ? 12 : 22;

  std::string body;
  double bottom = 0;
  for (auto& [order, top] : rows) {
    top = std::exchange(bottom, bottom + height);
    body += label_at(84, top + height / 2 + 3, "end", std::get<2>(order));
  }
  const Scale x{0, std::max(1e3 * end, 1e-3), 90, 970};
  for (const double tick : x.ticks()) {
    body += rule_between(x(tick), 0, x(tick), bottom + 3);
    body += label_at(x(tick), bottom + 16, "middle", fmt::format("{:g} ms", tick));
  }
  for (const auto& [thread, stage, start, seconds] : spans) {
    const double left = x(1e3 * start);
    body += fmt::format(
        R"(<rect x="{:.2f}" y="{}" width="{:.2f}" height="{}" fill="{}"><title>{}: {:.3g} ms</title></rect>)",
        left, rows.at(order_of(thread)), std::max(std::min(x(1e3 * (start + seconds)), x.last) - left, 0.1),
        height - 3, color_of(stage, profile), escaped(stage), 1e3 * seconds);
  }
  return drawing(1000, bottom + 22, body);
}

std::string level_chart(const Levels& levels, double least_top) {
  const double top = std::max(least_top, std::ranges::max(levels, {}, &Levels::value_type::second).second);
  const Scale x{0, std::max(levels.back().first, 1e-6), 62, 320};
  const Scale y{0, top > 0 ? 1.05 * top : 1, 140, 10};
  std::string body;
  for (const double tick : x.ticks()) body += label_at(x(tick), 156, "middle", fmt::format("{:g} s", tick));
  for (const double tick : y.ticks()) {
    body += rule_between(x.first, y(tick), x.last, y(tick));
    body += label_at(
        x.first - 6, y(tick) + 4, "end",
        tick < 1000 ? fmt::format("{:g}", tick) : fmt::format("{}", fmt::group_digits(std::llround(tick))));
  }
  std::string points;
  double start = 0;
  for (const auto& [end, value] : levels)
    points += fmt::format("{0:.1f},{2:.1f} {1:.1f},{2:.1f} ", x(std::exchange(start, end)), x(end), y(value));
  return drawing(340, 162, body + fmt::format(R"(<polyline points="{}"/>)", points));
}

std::string curve_chart(const Curves& curves) {
  Scale x{0, 1, 50, 460};
  Scale y{0, 0, 215, 28};
  for (const auto& [kind, points] : curves) {
    for (const auto& [step, value] : points) {
      x.high = std::max(x.high, step);
      y.low = std::min(y.low, value);
      y.high = std::max(y.high, value);
    }
  }
  if (y.high == y.low) y.high = 1;

  std::string body = label_at(x.last, 248, "end", "updates");
  for (const double tick : x.ticks()) body += label_at(x(tick), 232, "middle", fmt::format("{:.8g}", tick));
  for (const double tick : y.ticks()) {
    body += rule_between(x.first, y(tick), x.last, y(tick));
    body += label_at(x.first - 6, y(tick) + 4, "end", fmt::format("{:g}", tick));
  }
  double legend = x.first;
  for (const auto& [kind, points] : curves) {
    std::string path;
    for (const auto& [step, value] : points) path += fmt::format("{:.1f},{:.1f} ", x(step), y(value));
    body +=
        fmt::format(R"(<g class="{}"><polyline points="{}"/><circle cx="{:.1f}" cy="{:.1f}" r="2.5"/>{}</g>)",
                    escaped(kind), path, x(points.back().first), y(points.back().second),
                    label_at(legend, 14, "start", fmt::format("{} {:.4g}", kind, points.back().second)));
    legend += 120;
  }
  return drawing(480, 252, body);
}

}  // namespace millstream::command
