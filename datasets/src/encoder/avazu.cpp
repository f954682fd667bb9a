#include "millstream/datasets/avazu.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "encoder/encoding.hpp"
#include "millstream/readers/detail/line_reader.hpp"
#include "table/map_rows.hpp"

namespace millstream {
namespace {

using detail::Cells;

/// The categories come first.
constexpr std::array<std::string_view, 11> avazu_columns{
    "C1",   "banner_pos", "site_category", "app_category", "device_type", "device_conn_type",
    "hour", "site_id",    "app_id",        "device_id",    "id"};
struct AvazuColumn {
  enum : std::uint8_t { hour = 6, site_id, app_id, device_id, id };
};

constexpr std::int32_t hours_in_day = 24;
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

/// A column's categories, which count from 1 in the order of their appearance.
class AvazuCategories {
 public:
  bool learn(std::string_view text) {
    const std::int32_t index = slots();
    if (!by_text_.emplace(text, index).second) return false;
    in_order_.emplace_back(text);
    if (detail::is_text(text)) by_value_.emplace(detail::value_of(text), index);
    return true;
  }

  /// Gives 0 for an unseen one. The very text goes before another spelling of it, such as 1005.0 for 1005.
  std::int32_t index_of(const detail::ColumnReader& column, const Cells& cells) const {
    if (const auto found = by_text_.find(column.cell(cells)); found != by_text_.end()) return found->second;
    const auto found = by_value_.find(column(cells));
    return found == by_value_.end() ? 0 : found->second;
  }

  const std::vector<std::string>& in_order() const { return in_order_; }
  std::int32_t slots() const { return static_cast<std::int32_t>(in_order_.size() + 1); }

 private:
  std::vector<std::string> in_order_;
  std::map<std::string, std::int32_t, std::less<>> by_text_;
  std::map<detail::Value, std::int32_t> by_value_;
};

struct AvazuFeatures {
  detail::SoughtColumns columns() const {
    return {"click",
            std::vector<std::string>(avazu_columns.begin(), avazu_columns.end() - (as_published ? 0 : 1))};
  }

  /// Each has one slot that nothing uses, as PaddlePaddle's do.
  CtrDimensions dimensions() const {
    std::int32_t deep = hours_in_day + 1;
    for (const AvazuCategories& known : categories) deep += known.slots();
    return {deep, (as_published ? 4 : 3) * id_buckets + cross_buckets + 1};
  }

  std::string text() const {
    std::string text = fmt::format("{}\n", encoder_titles.at(as_published ? 1 : 0));
    for (std::size_t field = 0; field < categories.size(); ++field) {
      for (const std::string& category : categories.at(field).in_order())
        text += fmt::format("{}\t{}\n", avazu_columns.at(field), category);
    }
    return text;
  }

  void encode(const Cells& cells, std::span<const detail::ColumnReader> columns,
              detail::EncodedRow& row) const {
    row.clear();
    CtrSample& sample = row.sample;
    std::int32_t start = 0;
    for (std::size_t field = 0; field < categories.size(); ++field) {
      const std::int32_t index = categories.at(field).index_of(columns[field], cells);
      if (index == 0) row.unseen.push_back(field);
      sample.deep.push_back(std::exchange(start, start + categories.at(field).slots()) + index);
    }
    const detail::Value hour =
        detail::Feature{detail::Feature::Input::hour}.part_of(columns[AvazuColumn::hour](cells));
    if (!hour.is_number()) columns[AvazuColumn::hour].refuse(cells, "is not YYMMDDHH");
    sample.deep.push_back(start + static_cast<std::int32_t>(hour.number()));

    start = 0;
    const auto cell = [&](std::size_t field) { return columns[field].cell(cells); };
    for (const auto field :
         {AvazuColumn::id, AvazuColumn::site_id, AvazuColumn::app_id, AvazuColumn::device_id}) {
      if (as_published || field != AvazuColumn::id)
        sample.wide.push_back(std::exchange(start, start + id_buckets) + bucket_of(cell(field), id_buckets));
    }
    std::string cross(cell(AvazuColumn::device_id));
    cross.append(as_published ? "" : "\n").append(cell(AvazuColumn::site_id));
    sample.wide.push_back(start + bucket_of(cross, cross_buckets));
    while (sample.values.size() < sample.wide.size()) sample.values.push_back(1);
  }

  bool as_published = false;
  std::array<AvazuCategories, AvazuColumn::hour> categories;
};

std::shared_ptr<const detail::Encoding> avazu_encoding(AvazuFeatures learnt) {
  const auto features = std::make_shared<const AvazuFeatures>(std::move(learnt));
  detail::Encoding encoding{features->text(), features->dimensions(), features->columns()};
  encoding.expected_unseen.resize(encoding.columns.others.size());
  encoding.bind = [features](const detail::TableFile& table) {
    constexpr auto usual = detail::TimeStyle::yymmddhh;
    std::vector<detail::ColumnReader> columns;
    for (const std::size_t place : table.places_of(features->columns().others)) {
      detail::ColumnStyle style;
      if (columns.size() == AvazuColumn::hour)
        style.time = find_time_style(table, place, true, usual).value_or(usual);
      columns.emplace_back(table, place, style);
    }
    return detail::RowEncoder([features, columns](const Cells& cells, detail::EncodedRow& row) {
      features->encode(cells, columns, row);
    });
  };
  return std::make_shared<const detail::Encoding>(std::move(encoding));
}

/// The categories of each row of a block, one row after another.
class CategoryTexts {
 public:
  std::size_t bytes() const { return texts.size() * sizeof(std::string); }

  std::vector<std::string> texts;
};

}  // namespace

AvazuEncoder AvazuEncoder::build(const std::string& csv, const AvazuEncoderOptions& options,
                                 const OpenOptions& open) {
  AvazuFeatures features{options.as_published};
  const detail::TableFile table(csv, {}, features.columns());
  const std::vector<std::size_t> places = table.places_of(features.columns().others);
  const auto add = [&places](CategoryTexts& rows, const Cells& cells, std::uint64_t /*row*/) {
    const auto categories = std::span(places).first(AvazuColumn::hour);
    if (std::ranges::any_of(
            categories, [&](std::size_t place) { return cells[place].find('\n') != std::string_view::npos; }))
      throw Error("a category holds a line break");
    for (const std::size_t place : categories) rows.texts.emplace_back(cells[place]);
  };
  for (const CategoryTexts& rows :
       detail::map_rows<CategoryTexts>(table, options.rows, "read_table", add).open(open)) {
    for (std::size_t cell = 0; cell < rows.texts.size(); ++cell)
      features.categories.at(cell % AvazuColumn::hour).learn(rows.texts[cell]);
  }
  return TableEncoder(avazu_encoding(std::move(features)));
}

std::shared_ptr<const detail::Encoding> detail::parse_avazu_encoding(std::string_view text,
                                                                     const std::string& name) {
  auto lines = LineReader::of_text(text, name);
  const auto* title = std::ranges::find(encoder_titles, trim(lines.next().value_or("")));
  if (title == encoder_titles.end())
    throw Error(lines.origin(), {}, fmt::format("expected '{}'", encoder_titles[0]));
  AvazuFeatures features{title != encoder_titles.begin()};
  while (const auto line = lines.next()) {
    if (trim(*line).empty()) continue;
    const std::string_view column = line->substr(0, line->find('\t'));
    const std::size_t field = std::ranges::find(avazu_columns, column) - avazu_columns.begin();
    if (field >= features.categories.size() ||
        !features.categories.at(field).learn(trim(line->substr(column.size()))))
      throw Error(lines.origin(), {}, "expected the name of a column, a tab and a new category of it");
  }
  return avazu_encoding(std::move(features));
}

}  // namespace millstream
