#include "millstream/datasets/ctr.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <optional>

#include "ctr/ctr_text.hpp"
#include "millstream/pipeline.hpp"
#include "millstream/pipeline/detail/node.hpp"
#include "millstream/pipeline/detail/urls.hpp"
#include "millstream/readers/detail/line_reader.hpp"
#include "millstream/readers/detail/text.hpp"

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
  while (!items.empty()) {
    const std::string_view item = cut(items, ' ');
    if (!item.empty()) sample.deep.push_back(parse_index(item, sample.dimensions.deep, "field 1 (deep)"));
  }
}

void parse_wide(std::string_view items, CtrSample& sample) {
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

/// The number of one to nine digits at `at`, which moves past them. Anything else gives UINT32_MAX.
[[gnu::always_inline]] inline std::uint32_t take_digits(const char*& at, const char* end) {
  // Up to seven are converted together, since a loop would end where the processor cannot predict it.
  if (constexpr std::uint64_t ones = 0x0101010101010101; end - at >= 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, at, sizeof word);
    word ^= '0' * ones;
    const int count = std::countr_zero(((word + (0x80 - 10) * ones) | word) & (0x80 * ones)) / 8;
    if (count > 0 && count < 8) {
      at += count;
      word <<= 64 - 8 * count;
      word = (word * 10 + (word >> 8U)) & 0x00FF00FF00FF00FF;
      word = (word * 100 + (word >> 16U)) & 0x0000FFFF0000FFFF;
      return static_cast<std::uint32_t>(word * 10'000 + (word >> 32U));
    }
  }
  const char* const first = at;
  std::uint32_t number = 0;
  for (; at != end && *at >= '0' && *at <= '9'; ++at) number = number * 10 + (*at - '0');
  return at == first || at - first > 9 ? UINT32_MAX : number;
}

/// Takes the first two fields off `line`, in one pass, if they are sound and written as nearly all are: with
/// plain digits for indices, and single spaces.
bool parse_plain_fields(std::string_view& line, CtrSample& sample) {
  const char* at = line.data();
  const char* const end = at + line.size();
  const auto passes = [&](char c) {
    if (at == end || *at != c) return false;
    ++at;
    return true;
  };

  do {
    const std::uint32_t index = take_digits(at, end);
    if (std::cmp_greater_equal(index, sample.dimensions.deep)) return false;
    sample.deep.push_back(static_cast<std::int32_t>(index));
  } while (passes(' '));
  if (!passes('\t')) return false;
  do {
    const std::uint32_t index = take_digits(at, end);
    if (std::cmp_greater_equal(index, sample.dimensions.wide) || !passes(':')) return false;
    const char* const first = at;
    while (at != end && *at != ' ' && *at != '\t') ++at;
    sample.wide.push_back(static_cast<std::int32_t>(index));
    if (at == first + 1 && *first == '1') {
      sample.values.push_back(1);
    } else if (const auto value = finite_in({first, at})) {
      sample.values.push_back(*value);
    } else {
      return false;
    }
  } while (passes(' '));
  passes('\t');
  line = {at, end};
  return true;
}

float parse_click(std::string_view text, Clicks clicks, std::string_view field) {
  if (clicks == Clicks::ignored) return 0;
  if (text.empty()) throw Error(fmt::format("{}: it is missing", field));
  const auto click = finite_in(text);
  if (!click) throw Error(fmt::format("{}: {} is not a finite number", field, excerpt(text)));
  if (clicks == Clicks::binary && *click != 0 && *click != 1)
    throw Error(fmt::format("{}: {} is neither 0 nor 1", field, excerpt(text)),
                "only regression takes other values");
  return *click;
}

/// The lines that are not blank, with no allocation and no second sequence, which would each cost as much as
/// parsing.
Reader<detail::CtrLine> short_lines(const detail::CtrFile& file) {
  using Line = detail::CtrLine;
  const auto body = [path = file.path](Source<Line> source) -> Sequence<Line> {
    detail::LineReader lines(path);
    while (const auto line = lines.next()) {
      if (!detail::is_blank(*line)) {
        set_next_id(source, lines.origin().line - 1);
        co_yield source.slot(lines.origin().line, [&] {
          detail::check_text(*line);
          return Line(*line);
        });
      }
      if (!lines.has_line()) co_await std::suspend_always();
    }
  };
  return source<Line>(file.source_options(), body);
}

}  // namespace

SourceOptions detail::CtrFile::source_options() const {
  return {.name = "text_lines",
          .version = version_of(),
          .file = path,
          .fingerprint = detail::OfItsFile{[path = path] { return hash_contents(path); }},
          .blocking = Blocking::always};
}

CtrSample detail::CtrFile::parse(std::string_view line) const {
  CtrSample sample{dimensions};
  if (!parse_plain_fields(line, sample)) {
    if (line.find('\t') == std::string_view::npos)
      throw Error("field 2 (wide): it is missing, as the line has no tab", line_form);
    sample = {dimensions};
    parse_deep(cut(line, '\t'), sample);
    parse_wide(cut(line, '\t'), sample);
  }
  if (line.size() == 1 && (line[0] == '0' || line[0] == '1') && clicks != Clicks::ignored) {
    sample.click = static_cast<float>(line[0] - '0');
    return sample;
  }
  sample.click = parse_click(trim(cut(line, '\t')), clicks, "field 3 (click)");
  if (!trim(line).empty())
    throw Error(fmt::format("field 4: {} is one field too many", excerpt(line)), line_form);
  return sample;
}

std::string detail::excerpt(std::string_view text) {
  std::size_t length = 40;
  if (text.size() <= length) return fmt::format("'{}'", text);
  while (length > 0 && (static_cast<std::uint8_t>(text[length]) & 0xC0U) == 0x80)
    --length;  // Inside a symbol.
  return fmt::format("'{}...'", text.substr(0, length));
}

bool detail::is_blank(std::string_view line) {
  return std::ranges::all_of(line, [](char c) { return c == ' ' || c == '\t' || c == ',' || c == ';'; });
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
  out.sparse("dnn_input", sample.deep, sample.dimensions.deep);
  out.sparse("lr_input", sample.wide, sample.values, sample.dimensions.wide);
  out.dense("click", sample.click);
}

Reader<CtrSample> ctr_lines(const std::string& path, CtrDimensions dimensions, Clicks clicks) {
  const detail::CtrFile file{path, dimensions, clicks};
  const auto samples =
      short_lines(file) |
      map({"ctr_lines", detail::version_of(dimensions.deep, dimensions.wide, clicks)},
          [file](const detail::CtrLine& line) { return file.parse({line.data(), line.size()}); });
  return Reader<CtrSample>(
      detail::with_offer(node_of(samples), std::make_shared<detail::RowOffer>(file.rows())));
}

Reader<Batch> ctr_batches(const Reader<CtrSample>& samples, const CtrBatchOptions& options) {
  const detail::Chain batches = node_of(samples | shuffle(options.shuffle) | batch(options.batch_size));
  // Straight after ctr_lines, release 0.1 hashed a source that shuffled and grouped the lines.
  const detail::Node& parse = *node_of(samples);
  const detail::Identity in_0_1 =
      detail::Identity({"text_lines", detail::version_of(options.shuffle, options.batch_size), true}, nullptr)
          .then({parse.name, parse.version});
  const auto* rows = detail::offered<detail::RowOffer>(node_of(samples));
  return Reader<Batch>(rows != nullptr && !rows->shuffle ? detail::with_alias_in_0_1(batches, in_0_1)
                                                         : batches) |
         prefetch(options.device);
}

}  // namespace millstream
