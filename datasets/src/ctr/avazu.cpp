#include "millstream/datasets/avazu.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "ctr/ctr_text.hpp"
#include "millstream/pipeline.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "millstream/readers/detail/csv.hpp"
#include "millstream/readers/detail/line_reader.hpp"
#include "millstream/readers/detail/text.hpp"

namespace millstream {
namespace {

/// The categories come first.
constexpr std::array<std::string_view, 12> avazu_columns{
    "C1",   "banner_pos", "site_category", "app_category", "device_type", "device_conn_type",
    "hour", "id",         "site_id",       "app_id",       "device_id",   "click"};
struct AvazuColumn {
  enum : std::uint8_t { hour = 6, id, site_id, app_id, device_id, click };
};

constexpr std::int32_t hours = 24;
constexpr std::int32_t id_buckets = 10'000;
constexpr std::int32_t cross_buckets = 10'000'000;
constexpr std::array<std::string_view, 2> encoder_titles{"avazu encoder 1", "avazu encoder 1, as published"};

/// CPython 2.7's hash of a string on 64 bits, and its remainder, which is never negative.
std::int32_t bucket_of(std::string_view text, std::int32_t buckets) {
  if (text.empty()) return 0;
  std::uint64_t x = std::uint64_t{static_cast<std::uint8_t>(text[0])} << 7U;
  for (const char c : text) x = (1000003 * x) ^ static_cast<std::uint8_t>(c);
  const auto hash = static_cast<std::int64_t>(x ^ text.size());
  return static_cast<std::int32_t>(((hash == -1 ? -2 : hash) % buckets + buckets) % buckets);
}

std::int32_t hour_of(std::string_view text) {
  const bool digits =
      text.size() == 8 && std::ranges::all_of(text, [](char c) { return c >= '0' && c <= '9'; });
  const std::int32_t hour = digits ? (text[6] - '0') * 10 + (text[7] - '0') : hours;
  if (hour >= hours) throw Error(fmt::format("field 'hour': {} is not YYMMDDHH", detail::excerpt(text)));
  return hour;
}

std::vector<detail::CsvCell> fields_of(std::string_view line, char separator) {
  using enum detail::CsvCell::Flaw;
  std::vector<detail::CsvCell> fields = detail::split_csv(line, separator);
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (fields[i].flaw == none) continue;
    throw Error(fmt::format("field {}: {}", i + 1,
                            fields[i].flaw == open_quote ? "its quote is not closed on this line"
                                                         : "text follows its closing quote"));
  }
  return fields;
}

/// Empty if the file is blank.
std::string first_filled_line(detail::LineReader& lines) {
  while (const auto line = lines.next()) {
    if (!detail::is_blank(*line)) return std::string(*line);
  }
  return {};
}

}  // namespace

/// In the order of `avazu_columns`.
struct AvazuEncoder::Row : std::array<std::string_view, avazu_columns.size()> {
  std::vector<detail::CsvCell> fields;  // The views point into these.
};

class AvazuEncoder::Header {
 public:
  Header(const std::string& path, bool needs_id, bool needs_click) : path_(path) {
    if (detail::kind_of(path) == FileKind::pipe)
      throw Error({path}, {}, "the CSV is read more than once, so it must be a regular file");
    detail::LineReader lines(path);
    const std::string line = first_filled_line(lines);
    if (line.empty()) throw Error({path}, {}, "the file is empty");
    try {
      detail::check_text(line);
      separator_ = detail::csv_separator(line);
      for (const detail::CsvCell& name : fields_of(line, separator_))
        names_.emplace_back(detail::trim(name.text));
      find_columns(needs_id, needs_click);
    } catch (const Error& error) {
      throw Error(lines.origin(), {}, error.cause(), error.hint());
    }
  }

  Reader<std::string> lines() const { return detail::filled_lines(path_) | skip(1); }

  Row row(std::string_view line) const {
    Row row{{}, fields_of(line, separator_)};
    const std::vector<detail::CsvCell>& fields = row.fields;
    if (fields.size() != names_.size()) {
      const std::string fault = fields.size() < names_.size()
                                    ? fmt::format("field '{}': it is missing", names_[fields.size()])
                                    : fmt::format("field {}: it has no name", names_.size() + 1);
      throw Error(
          fmt::format("{}; the row has {} fields, and the header {}", fault, fields.size(), names_.size()));
    }
    std::ranges::transform(places_, row.begin(), [&](std::size_t place) {
      return place < fields.size() ? detail::trim(fields[place].text) : "";
    });
    return row;
  }

 private:
  void find_columns(bool needs_id, bool needs_click) {
    std::vector<std::string_view> missing;
    for (std::size_t i = 0; i < places_.size(); ++i) {
      const std::string_view name = avazu_columns[i];
      const auto is_it = [name](std::string_view other) {
        return detail::case_folded(other) == detail::case_folded(name);
      };
      if (std::ranges::count_if(names_, is_it) > 1)
        throw Error(fmt::format("the header has two columns '{}'", name));
      places_[i] = std::ranges::find_if(names_, is_it) - names_.begin();
      const bool needed = (needs_id || i != AvazuColumn::id) && (needs_click || i != AvazuColumn::click);
      if (needed && places_[i] == names_.size()) missing.push_back(name);
    }
    if (!missing.empty())
      throw Error(fmt::format("the header has no column '{}'", fmt::join(missing, "', '")));
  }

  std::string path_;
  char separator_ = ',';
  std::vector<std::string> names_;
  std::array<std::size_t, avazu_columns.size()> places_{};
};

bool detail::starts_like_a_csv(const std::string& path) {
  detail::LineReader lines(path);
  const std::string line = first_filled_line(lines);
  return strcasestr(line.c_str(), "site_id") != nullptr ||
         (line.find(',') != std::string::npos && line.find('\t') == std::string::npos);
}

/// Index 0 is for the categories that have none.
bool AvazuEncoder::learn(std::size_t field, std::string_view category) {
  auto& known = categories_.at(field);
  return !known.contains(category) && known.emplace(category, known.size() + 1).second;
}

AvazuEncoder AvazuEncoder::build(const std::string& csv, const AvazuEncoderOptions& options,
                                 const OpenOptions& open) {
  using Categories = std::vector<std::string>;
  const Header header(csv, options.as_published, false);
  AvazuEncoder encoder;
  encoder.as_published_ = options.as_published;
  const auto categories_in = [&header](const std::string& line) {
    const Row row = header.row(line);
    return Categories(row.begin(), row.begin() + AvazuColumn::hour);
  };
  for (const Categories& categories :
       (header.lines() | take(options.rows) | map("avazu", categories_in)).open(open)) {
    for (std::size_t field = 0; field < categories.size(); ++field) encoder.learn(field, categories[field]);
  }
  return encoder;
}

AvazuEncoder AvazuEncoder::load(const std::filesystem::path& path) {
  return parse(detail::read_file(path, 1U << 30U), path);
}

AvazuEncoder AvazuEncoder::parse(std::string_view text, const std::string& name) {
  auto lines = detail::LineReader::of_text(text, name);
  const auto* title = std::ranges::find(encoder_titles, detail::trim(first_filled_line(lines)));
  if (title == encoder_titles.end())
    throw Error(lines.origin(), {}, fmt::format("expected '{}'", encoder_titles[0]));
  AvazuEncoder encoder;
  encoder.as_published_ = title != encoder_titles.begin();
  while (const auto line = lines.next()) {
    if (detail::trim(*line).empty()) continue;
    const std::string_view column = line->substr(0, line->find('\t'));
    const std::size_t field = std::ranges::find(avazu_columns, column) - avazu_columns.begin();
    if (field >= encoder.categories_.size() ||
        !encoder.learn(field, detail::trim(line->substr(column.size()))))
      throw Error(lines.origin(), {}, "expected the name of a column, a tab and a new category of it");
  }
  return encoder;
}

std::string AvazuEncoder::text() const {
  std::string text = fmt::format("{}\n", encoder_titles[as_published_ ? 1 : 0]);
  for (std::size_t field = 0; field < categories_.size(); ++field) {
    std::vector<std::string_view> in_order(categories_[field].size());
    for (const auto& [category, index] : categories_[field]) in_order[index - 1] = category;
    for (const std::string_view category : in_order)
      text += fmt::format("{}\t{}\n", avazu_columns[field], category);
  }
  return text;
}

// Each has one slot that nothing uses, as PaddlePaddle's do.
CtrDimensions AvazuEncoder::dimensions() const {
  std::size_t deep = hours + 1;
  for (const auto& known : categories_) deep += known.size() + 1;
  return {static_cast<std::int32_t>(deep), (as_published_ ? 4 : 3) * id_buckets + cross_buckets + 1};
}

CtrSample AvazuEncoder::encode(const Row& row) const {
  CtrSample sample{dimensions()};
  std::int32_t start = 0;
  for (std::size_t field = 0; field < categories_.size(); ++field) {
    const auto& known = categories_[field];
    const auto found = known.find(row[field]);
    sample.deep.push_back(start + (found == known.end() ? 0 : found->second));
    start += static_cast<std::int32_t>(known.size()) + 1;
  }
  sample.deep.push_back(start + hour_of(row[AvazuColumn::hour]));

  start = 0;
  for (std::size_t field = as_published_ ? AvazuColumn::id : AvazuColumn::site_id;
       field <= AvazuColumn::device_id; ++field)
    sample.wide.push_back(std::exchange(start, start + id_buckets) + bucket_of(row[field], id_buckets));
  std::string cross(row[AvazuColumn::device_id]);
  cross.append(as_published_ ? "" : "\n").append(row[AvazuColumn::site_id]);  // No field can hold a newline.
  sample.wide.push_back(start + bucket_of(cross, cross_buckets));
  while (sample.values.size() < sample.wide.size()) sample.values.push_back(1);
  return sample;
}

Reader<CtrSample> AvazuEncoder::samples(const std::string& csv, Clicks clicks) const {
  const Header header(csv, as_published_, clicks != Clicks::ignored);
  return header.lines() | map({.name = "avazu", .version = detail::version_of(clicks, text())},
                              [encoder = *this, header, clicks](const std::string& line) {
                                const Row row = header.row(line);
                                CtrSample sample = encoder.encode(row);
                                sample.click =
                                    detail::parse_click(row[AvazuColumn::click], clicks, "field 'click'");
                                return sample;
                              });
}

}  // namespace millstream
