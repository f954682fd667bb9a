#include "millstream/readers/word_list.hpp"

#include <utf8proc.h>

#include "millstream/readers/detail/line_reader.hpp"
#include "millstream/readers/detail/text.hpp"

namespace millstream {
namespace {

std::string_view word_on_line(std::string_view line) {
  detail::check_text(line);
  line = detail::trim(detail::without_byte_order_mark(line));  // Files may have been joined.
  if (line.find('\t') != std::string_view::npos)
    throw Error("the line has more than one column", "write one word a line, with no count");
  return line;
}

}  // namespace

WordList WordList::load(const std::filesystem::path& path, const std::string& encoding) {
  WordList list{.name = path};
  detail::ByteStream bytes(path);
  if (!encoding.empty()) bytes.recode_from(encoding);
  detail::LineReader reader(std::move(bytes), {});
  std::size_t words = 0;
  std::size_t wrapped = 0;
  while (const auto line = reader.next()) {
    try {
      const std::string& word = list.lines.emplace_back(word_on_line(*line));
      words += word.empty() ? 0 : 1;
      wrapped += word.ends_with(',') || word.ends_with(';') || (word.starts_with('"') && word.ends_with('"'))
                     ? 1
                     : 0;
    } catch (const Error&) {
      std::rethrow_exception(detail::blame(reader.origin(), {}));
    }
  }
  if (words == 0) throw Error({list.name}, {}, "the file has no word");
  if (2 * wrapped > words)
    throw Error({list.name}, {}, "most words are in quotes or end in a separator, as in a table",
                "write one bare word a line");
  return list;
}

std::vector<std::string> detail::in_each_case(const std::string& word) {
  std::string upper;
  std::string lower;
  std::string title;
  for (const char32_t symbol : symbols_of(word)) {
    const auto point = static_cast<utf8proc_int32_t>(symbol);
    upper += to_utf8(utf8proc_toupper(point));
    lower += to_utf8(utf8proc_tolower(point));
    title += to_utf8(title.empty() ? utf8proc_totitle(point) : utf8proc_tolower(point));
  }
  return {word, upper, lower, title};
}

}  // namespace millstream
