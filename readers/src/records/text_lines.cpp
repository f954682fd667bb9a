#include "millstream/readers/text_lines.hpp"

#include "millstream/pipeline/detail/urls.hpp"
#include "records/line_slots.hpp"

namespace millstream {

Reader<std::string> text_lines(const std::filesystem::path& path, const LineOptions& options) {
  const auto body = [path, options](Source<std::string> source) -> Sequence<std::string> {
    detail::LineReader lines(path, options.separator);
    while (const auto line = lines.next()) {
      co_yield detail::line_slot(source, lines, *line, options);
      if (!lines.has_line()) co_await std::suspend_always();
    }
  };
  return source<std::string>(
      {.name = "text_lines",
       .version = detail::version_of(options.separator),
       .file = path,
       .fingerprint = detail::OfItsFile{[path] { return detail::hash_contents(path); }},
       .blocking = Blocking::always},
      body);
}

}  // namespace millstream
