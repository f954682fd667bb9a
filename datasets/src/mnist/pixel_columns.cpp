#include "mnist/pixel_columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>
#include <set>
#include <string>
#include <tuple>

#include "millstream/pipeline/error.hpp"
#include "millstream/readers/detail/text.hpp"

namespace millstream::detail {
namespace {

/// A header's cell. "Pixel_3_12" has the pattern "pixel##" and the numbers 3 and 12.
struct NumberedName {
  NumberedName(std::string_view text, std::size_t column) : column(column) {
    bool in_number = false;
    for (const unsigned char letter : text) {
      const bool is_digit = std::isdigit(letter) != 0;
      if (is_digit && !in_number) {
        pattern += '#';
        numbers.push_back(0);
      }
      if (is_digit) numbers.back() = numbers.back() * 10 + (letter - '0');
      if (std::isalpha(letter) != 0 || letter > 127) pattern += static_cast<char>(std::tolower(letter));
      in_number = is_digit;
    }
  }

  std::size_t column;
  std::string pattern;
  std::vector<std::uint64_t> numbers;
};

/// A header is mostly words, or else it counts its columns, as pandas does for an array.
bool is_pixel_header(const std::vector<CsvCell>& cells) {
  std::size_t words = 0;
  std::size_t steps = 0;
  std::int64_t last = -2;
  for (const CsvCell& cell : cells) {
    const std::string_view text = trim(cell.text);
    const auto number = whole_number_in(text, std::numeric_limits<std::int32_t>::max());
    if (text.find_first_not_of("0123456789+-.,eE") != std::string_view::npos) ++words;
    if (number == last + 1) ++steps;
    last = number.value_or(-2);
  }
  return 2 * words > cells.size() || steps + 3 >= cells.size();
}

/// The columns whose names have the commonest pattern, in the order of their numbers.
std::vector<NumberedName> pixel_names(std::vector<NumberedName> names) {
  std::map<std::string, std::size_t> counts;
  for (const NumberedName& name : names) counts[name.pattern] += name.numbers.empty() ? 0 : 1;
  const auto commonest = std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
  if (commonest->second < 9) {
    throw Error("the header does not name a column for each pixel",
                "number the pixels' columns, as in label,pixel0,pixel1");
  }
  std::erase_if(names, [&](const NumberedName& name) { return name.pattern != commonest->first; });
  std::ranges::sort(names, {}, [](const NumberedName& name) { return std::tie(name.numbers, name.column); });
  if (const auto twin = std::ranges::adjacent_find(names, {}, &NumberedName::numbers); twin != names.end())
    throw Error(fmt::format("columns {} and {} name the same pixel", twin->column + 1, twin[1].column + 1));
  return names;
}

/// The column with a label's usual name, or else the only one that holds neither pixels nor row numbers.
std::optional<std::size_t> label_column(std::vector<NumberedName> names, const std::string& pixel_pattern) {
  for (const char* usual : {"label", "labels", "class", "target", "y", "digit"}) {
    const auto name = std::ranges::find(names, usual, &NumberedName::pattern);
    if (name != names.end()) return name->column;
  }
  const std::set<std::string> others{pixel_pattern, "", "unnamed#", "index", "row", "id", "imageid"};
  std::erase_if(names, [&others](const NumberedName& name) { return others.contains(name.pattern); });
  return names.size() == 1 ? std::optional(names[0].column) : std::nullopt;
}

/// How many rows names such as 1x1 or pixel_0_0 make, or 0 if they make no rectangle.
std::size_t rows_named(const std::vector<NumberedName>& pixels) {
  if (pixels[0].numbers.size() != 2) return 0;
  std::array<std::set<std::uint64_t>, 2> axes;
  for (const NumberedName& name : pixels) {
    axes[0].insert(name.numbers[0]);
    axes[1].insert(name.numbers[1]);
  }
  return axes[0].size() * axes[1].size() == pixels.size() ? axes[0].size() : 0;
}

}  // namespace

PixelColumns::PixelColumns(const std::vector<CsvCell>& first_row) : has_header(is_pixel_header(first_row)) {
  if (has_header) {
    std::vector<NumberedName> names;
    names.reserve(first_row.size());
    for (const CsvCell& cell : first_row) names.emplace_back(cell.text, names.size());
    const std::vector<NumberedName> named = pixel_names(names);
    for (const NumberedName& name : named) pixels.push_back(name.column);
    label = label_column(names, named[0].pattern);
    height = static_cast<std::int64_t>(rows_named(named));
  } else {
    pixels.resize(first_row.size());
    std::iota(pixels.begin(), pixels.end(), 0);
  }

  if (height == 0) {
    height = static_cast<std::int64_t>(std::sqrt(pixels.size()));
    if (!label && std::ssize(pixels) == height * height + 1) {
      label = assumed_label = pixels.front();
      pixels.erase(pixels.begin());
    }
    if (std::ssize(pixels) != height * height) {
      throw Error(fmt::format("{} columns of pixels make no square image", pixels.size()),
                  "give the file a header that names each pixel by its row and column, as in label,1x1,1x2");
    }
  }
  width = std::ssize(pixels) / height;
}

std::optional<std::int32_t> whole_number_in(std::string_view cell, std::int32_t most) {
  const auto read = [](std::string_view text, auto& number) {
    const auto [end, failure] = std::from_chars(text.begin(), text.end(), number);
    return failure == std::errc() && end == text.end();
  };
  if (std::int32_t plain = 0; read(cell, plain))
    return plain >= 0 && plain <= most ? std::optional(plain) : std::nullopt;

  std::string text(trim(cell));
  std::ranges::replace(text, ',', '.');
  double real = 0;
  if (!read(text, real) || real < 0 || real > most || real != std::floor(real)) return std::nullopt;
  return static_cast<std::int32_t>(real);
}

}  // namespace millstream::detail
