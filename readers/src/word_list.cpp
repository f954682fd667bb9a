#include "millstream/readers/word_list.hpp"

#include <utf8proc.h>

#include <algorithm>

#include "millstream/readers/detail/line_reader.hpp"
#include "millstream/readers/detail/text.hpp"

namespace millstream {

WordList WordList::load(const std::filesystem::path& path, const std::string& encoding) {
  WordList list{.name = path};
  detail::ByteStream bytes(path);
  if (!encoding.empty()) bytes.recode_from(encoding);
  detail::LineReader reader(std::move(bytes), {});
  while (const auto line = reader.next()) {
    try {
      detail::check_text(*line);
    } catch (const Error&) {
      std::rethrow_exception(detail::blame(reader.origin(), {}));
    }
    list.lines.emplace_back(detail::trim(*line));
  }
  if (std::ranges::all_of(list.lines, &std::string::empty))
    throw Error({list.name}, {}, "the file has no word");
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
