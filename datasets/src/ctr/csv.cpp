#include "ctr/csv.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "millstream/pipeline/error.hpp"
#include "millstream/readers/detail/text.hpp"

namespace millstream::detail {
namespace {

/// Unquotes, in place, the field whose quote is at `at`, and moves `at` past the closing one.
std::string_view unquote_field(std::string& line, std::size_t& at, std::size_t number) {
  const std::size_t start = ++at;
  for (std::size_t end = start; at < line.size(); line[end++] = line[at++]) {
    if (line[at] != '"') continue;
    if (line[++at] != '"') return std::string_view(line).substr(start, end - start);
  }
  throw Error(fmt::format("field {}: its quote is not closed on this line", number));
}

}  // namespace

char csv_separator(std::string_view header) {
  return std::ranges::max({',', ';', '\t'}, {}, [header](char c) { return std::ranges::count(header, c); });
}

std::vector<std::string_view> split_csv(std::string& line, char separator) {
  std::vector<std::string_view> fields;
  fields.reserve(32);
  for (std::size_t at = 0; at <= line.size();) {
    while (line[at] == ' ') ++at;
    const bool quoted = line[at] == '"';
    const std::string_view inside = quoted ? unquote_field(line, at, fields.size() + 1) : "";
    const std::size_t end =
        std::find(line.begin() + static_cast<std::ptrdiff_t>(at), line.end(), separator) - line.begin();
    const std::string_view bare = trim(std::string_view(line).substr(at, end - at));
    if (quoted && !bare.empty())
      throw Error(fmt::format("field {}: text follows its closing quote", fields.size() + 1));
    fields.push_back(quoted ? trim(inside) : bare);
    at = end + 1;
  }
  return fields;
}

}  // namespace millstream::detail
