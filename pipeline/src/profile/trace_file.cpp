#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "millstream/pipeline/profile.hpp"

namespace millstream {

std::string to_trace(const Profile& profile) {
  std::map<std::string, std::size_t> threads;
  const auto quoted = [](const std::string& name) {
    return nlohmann::json(name).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  };
  std::string text =
      R"({"traceEvents":[{"ph":"M","pid":1,"name":"process_name","args":{"name":"millstream"}})";
  for (const TimeSpan& span : profile.timeline) {
    const auto [thread, is_new] = threads.emplace(span.thread, threads.size() + 2);
    if (is_new) {
      text += fmt::format(
          ",\n"
          R"({{"ph":"M","pid":1,"tid":{},"name":"thread_name","args":{{"name":{}}}}})",
          thread->second, quoted(span.thread));
    }
    // Whole nanoseconds, so that rounding cannot make a span overlap the next.
    const auto start = static_cast<std::int64_t>(1e9 * span.start + 1);
    const auto end = std::max(start, static_cast<std::int64_t>(1e9 * (span.start + span.seconds) - 1));
    text += fmt::format(
        ",\n"
        R"({{"ph":"X","pid":1,"tid":{},"name":{},"ts":{:.3f},"dur":{:.3f}}})",
        thread->second, quoted(span.stage), static_cast<double>(start) / 1e3,
        static_cast<double>(end - start) / 1e3);
  }
  return text + "]}\n";
}

}  // namespace millstream
