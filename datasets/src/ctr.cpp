#include "millstream/datasets/ctr.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include "ctr_text.hpp"
#include "millstream/pipeline.hpp"
#include "millstream/readers/detail/line_reader.hpp"
#include "millstream/readers/detail/text.hpp"
#include "millstream/readers/text_lines.hpp"

namespace millstream {
namespace {

using detail::excerpt;

constexpr std::string_view deep_key = "dnn_input_dim";
constexpr std::string_view wide_key = "lr_input_dim";
constexpr const char* line_form =
    "a line is deep indices, a tab, wide index:value pairs, a tab and the click";

template <class Number>
std::optional<Number> number_in(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number number{};
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), number);
  return failure == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

/// By way of a double, so that a value too small for a float is 0 and no fault.
std::optional<float> finite_in(std::string_view text) {
  const auto number = number_in<double>(text);
  if (!number || !(std::abs(*number) <= std::numeric_limits<float>::max())) return std::nullopt;
  return static_cast<float>(*number);
}

/// Removes and returns what comes before the next `separator`.
std::string_view cut(std::string_view& text, char separator) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(part.size() + 1, text.size()));
  return part;
}

std::int32_t parse_index(std::string_view text, std::int32_t width, const char* field) {
  const auto index = number_in<std::int32_t>(text);
  if (index && *index >= 0 && *index < width) return *index;
  throw Error(fmt::format("{}: {} is not an index from 0 to {}", field, excerpt(text), width - 1),
              index ? "" : line_form);
}

void parse_deep(std::string_view items, CtrSample& sample) {
  sample.deep.reserve(std::ranges::count(items, ' ') + 1);
  while (!items.empty()) {
    const std::string_view item = cut(items, ' ');
    if (!item.empty()) sample.deep.push_back(parse_index(item, sample.dimensions.deep, "field 1 (deep)"));
  }
}

void parse_wide(std::string_view items, CtrSample& sample) {
  const auto count = std::ranges::count(items, ':');
  sample.wide.reserve(count);
  sample.values.reserve(count);
  while (!items.empty()) {
    const std::string_view item = cut(items, ' ');
    if (item.empty()) continue;
    std::string_view rest = item;
    const std::string_view index = cut(rest, ':');
    const auto value = finite_in(rest);
    if (!value)
      throw Error(fmt::format("field 2 (wide): {} is not index:value, with a finite value", excerpt(item)),
                  line_form);
    sample.wide.push_back(parse_index(index, sample.dimensions.wide, "field 2 (wide)"));
    sample.values.push_back(*value);
  }
}

CtrSample parse_ctr_line(std::string_view line, CtrDimensions dimensions, Clicks clicks) {
  if (line.find('\t') == std::string_view::npos)
    throw Error("field 2 (wide): it is missing, as the line has no tab", line_form);
  CtrSample sample{dimensions};
  parse_deep(cut(line, '\t'), sample);
  parse_wide(cut(line, '\t'), sample);
  sample.click = detail::parse_click(detail::trim(cut(line, '\t')), clicks, "field 3 (click)");
  if (!detail::trim(line).empty())
    throw Error(fmt::format("field 4: {} is one field too many", excerpt(line)), line_form);
  return sample;
}

}  // namespace

std::string detail::excerpt(std::string_view text) {
  std::size_t length = 40;
  if (text.size() <= length) return fmt::format("'{}'", text);
  while (length > 0 && (static_cast<std::uint8_t>(text[length]) & 0xC0U) == 0x80)
    --length;  // Inside a symbol.
  return fmt::format("'{}...'", text.substr(0, length));
}

bool detail::is_blank(std::string_view line) {
  return line.find_first_not_of(" \t,;") == std::string_view::npos;
}

Reader<std::string> detail::filled_lines(const std::string& path) {
  return text_lines(path) | filter({.name = "drop_blank", .version = version_of()},
                                   [](const std::string& line) { return !is_blank(line); });
}

float detail::parse_click(std::string_view text, Clicks clicks, std::string_view field) {
  if (clicks == Clicks::ignored) return 0;
  if (text.empty()) throw Error(fmt::format("{}: it is missing", field));
  const auto click = finite_in(text);
  if (!click) throw Error(fmt::format("{}: {} is not a finite number", field, excerpt(text)));
  if (clicks == Clicks::binary && *click != 0 && *click != 1)
    throw Error(fmt::format("{}: {} is neither 0 nor 1", field, excerpt(text)),
                "only regression takes other values");
  return *click;
}

CtrDimensions CtrDimensions::load(const std::filesystem::path& path) {
  CtrDimensions dimensions;
  detail::LineReader lines(path.native());
  while (const auto line = lines.next()) {
    std::string_view rest = detail::trim(*line);
    if (rest.empty()) continue;
    const std::string_view key = detail::trim(cut(rest, ':'));
    const std::int32_t width = number_in<std::int32_t>(detail::trim(rest)).value_or(0);
    if ((key != deep_key && key != wide_key) || width <= 0) {
      throw Error(lines.origin(), {},
                  fmt::format("expected '{}' or '{}', a colon and a number from 1 to {}", deep_key, wide_key,
                              INT32_MAX));
    }
    if (std::exchange(key == deep_key ? dimensions.deep : dimensions.wide, width) != 0)
      throw Error(lines.origin(), {}, fmt::format("'{}' is given twice", key));
  }
  if (dimensions.deep == 0 || dimensions.wide == 0)
    throw Error({path.native()}, {},
                fmt::format("'{}' is missing", dimensions.deep == 0 ? deep_key : wide_key));
  return dimensions;
}

std::string CtrDimensions::text() const {
  return fmt::format("{}: {}\n{}: {}\n", deep_key, deep, wide_key, wide);
}

void columns(const CtrSample& sample, Columns& out) {
  thread_local std::vector<float> ones;
  ones.resize(sample.deep.size(), 1);
  out.sparse("dnn_input", sample.deep, ones, sample.dimensions.deep);
  out.sparse("lr_input", sample.wide, sample.values, sample.dimensions.wide);
  out.dense("click", sample.click);
}

Reader<CtrSample> ctr_lines(const std::string& path, CtrDimensions dimensions, Clicks clicks) {
  return detail::filled_lines(path) |
         map({.name = "ctr_lines", .version = detail::version_of(dimensions.deep, dimensions.wide, clicks)},
             [dimensions, clicks](const std::string& line) {
               return parse_ctr_line(line, dimensions, clicks);
             });
}

std::string to_line(const CtrSample& sample, Clicks clicks) {
  fmt::memory_buffer line;
  fmt::format_to(fmt::appender(line), "{}\t", fmt::join(sample.deep, " "));
  for (std::size_t i = 0; i < sample.wide.size(); ++i)
    fmt::format_to(fmt::appender(line), "{}{}:{}", i > 0 ? " " : "", sample.wide[i], sample.values.at(i));
  if (clicks != Clicks::ignored) fmt::format_to(fmt::appender(line), "\t{}", sample.click);
  return fmt::to_string(line);
}

}  // namespace millstream
