#include "encoder/survey.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>

#include "encoder/feature.hpp"
#include "table/map_rows.hpp"

namespace millstream::detail {
namespace {

constexpr std::uint64_t most_sampled_cells = 16'000'000;

/// The test rows if none are asked for, and at most as many as are.
std::uint64_t most_test_rows(const TableOptions& options) {
  constexpr std::int64_t usual = 100'000;
  return options.test_rows.value_or(
      std::clamp<std::int64_t>(options.train_rows.value_or(INT64_MAX) / 4, 1, usual));
}

/// Chooses an even sample of up to about `size` rows, without knowing how many there will be. Each time the
/// rows double, half of the sample is given up. A row's fate depends on its number alone, so any thread can
/// tell it.
struct RowSampling {
  int halvings(std::uint64_t last_row) const { return static_cast<int>(std::bit_width(last_row / size)); }
  bool keeps(std::uint64_t row, std::uint64_t last_row) const {
    return std::countr_zero(mixed(row)) >= halvings(last_row);
  }

  std::uint64_t size;
};

struct SurveyedRows {
  std::size_t bytes() const {
    return (keys.size() + sampled.size()) * sizeof(RowKey) + values.size() * sizeof(Value);
  }

  std::vector<RowKey> keys;
  std::uint64_t positive = 0;
  std::vector<RowKey> sampled;
  std::vector<Value>
      values;  ///< Of the sampled rows, one after another. A failed row may leave some at the end.
};

class RowSample {
 public:
  RowSample(std::size_t columns, RowSampling sampling) : sampling_(sampling), columns_(columns) {}

  void add(const SurveyedRows& rows) {
    keys_.insert(keys_.end(), rows.sampled.begin(), rows.sampled.end());
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      for (std::size_t row = 0; row < rows.sampled.size(); ++row)
        columns_[column].push_back(rows.values[row * columns_.size() + column]);
    }
    if (rows.keys.empty()) return;
    const std::uint64_t last = rows.keys.back().row;
    if (std::exchange(halvings_, sampling_.halvings(last)) != halvings_)
      keep_if([&](RowKey key) { return sampling_.keeps(key.row, last); });
  }

  void keep_if(const std::function<bool(RowKey)>& keeps) {
    std::vector<std::size_t> kept;
    for (std::size_t row = 0; row < keys_.size(); ++row) {
      if (keeps(keys_[row])) kept.push_back(row);
    }
    const auto compact = [&kept](auto& list) {
      for (std::size_t row = 0; row < kept.size(); ++row) list[row] = list[kept[row]];
      list.resize(kept.size());
    };
    compact(keys_);
    std::ranges::for_each(columns_, compact);
  }

  bool empty() const { return keys_.empty(); }
  std::vector<std::vector<Value>> take() { return std::move(columns_); }

 private:
  RowSampling sampling_;
  int halvings_ = 0;
  std::vector<RowKey> keys_;
  std::vector<std::vector<Value>> columns_;
};

/// Keeps the greatest of a stream of keys.
class GreatestKeys {
 public:
  explicit GreatestKeys(std::uint64_t most) : most_(most) {}

  void add(RowKey key) {
    if (most_ == 0 || key < floor_) return;
    keys_.push_back(key);
    if (keys_.size() / 2 >= most_) floor_ = keep(most_);
  }

  /// Returns the least of the `count` greatest.
  RowKey keep(std::uint64_t count) {
    std::ranges::nth_element(keys_, keys_.begin() + static_cast<std::ptrdiff_t>(count - 1), std::greater());
    keys_.resize(count);
    return keys_.back();
  }

 private:
  std::uint64_t most_;
  RowKey floor_{-HUGE_VAL};
  std::vector<RowKey> keys_;
};

std::uint64_t test_rows_among(std::uint64_t rows, const TableOptions& options) {
  if (options.test_rows) return *options.test_rows;
  const std::uint64_t beyond_training =
      rows - std::min<std::uint64_t>(rows, options.train_rows.value_or(INT64_MAX));
  return std::min(std::max(rows / 5, beyond_training), most_test_rows(options));
}

}  // namespace

RowKey RowOrder::operator()(const Cells& cells, std::uint64_t row) const {
  if (seed) return {static_cast<double>(Random({*seed, row}).bits()), row};
  const Value when = time ? (*time)(cells) : Value();
  return {when.is_number() ? when.number() : -HUGE_VAL, row};
}

std::uint64_t rows_to_read(const TableOptions& options) {
  return options.train_rows ? *options.train_rows + most_test_rows(options) : UINT64_MAX;
}

TableSurvey survey_table(const TableFile& table, const std::vector<ColumnReader>& columns,
                         const LabelReader& label, const RowOrder& order, const TableOptions& options,
                         const OpenOptions& open) {
  const RowSampling sampling{
      std::clamp<std::uint64_t>(options.encoder_rows, 1000, most_sampled_cells / (columns.size() + 1))};
  const auto add = [&](SurveyedRows& rows, const Cells& cells, std::uint64_t row) {
    const bool is_positive = label(cells) > 0;
    const RowKey key = order(cells, row);
    if (sampling.keeps(row, row)) {
      rows.values.resize(rows.sampled.size() * columns.size());
      for (const ColumnReader& column : columns) rows.values.push_back(column(cells));
      rows.sampled.push_back(key);
    }
    rows.keys.push_back(key);
    rows.positive += is_positive ? 1 : 0;
  };

  OpenOptions quiet = open;
  quiet.on_skip = [](const Error&) {};  // The second reading meets the same rows.
  TableSurvey survey;
  RowSample sample(columns.size(), sampling);
  GreatestKeys latest(most_test_rows(options));
  std::uint64_t count = 0;
  std::optional<double> first_order;
  for (const SurveyedRows& rows :
       map_rows<SurveyedRows>(table, rows_to_read(options), "read_table", add).open(quiet)) {
    count += rows.keys.size();
    survey.positive_rows += rows.positive;
    for (const RowKey key : rows.keys) {
      latest.add(key);
      if (!first_order) first_order = key.order;
      survey.is_tied = survey.is_tied && key.order == *first_order;
    }
    sample.add(rows);
  }

  if (count == 0) throw Error({table.path()}, {}, "the table has no rows");
  survey.test_rows = std::min(test_rows_among(count, options), count);
  survey.train_rows = count - survey.test_rows;
  if (survey.test_rows > 0) {
    const RowKey first = survey.first_test_row.emplace(latest.keep(survey.test_rows));
    sample.keep_if([first](RowKey key) { return key < first; });
  }
  if (sample.empty()) {
    throw Error({table.path()}, {},
                fmt::format("the test set takes {} of the {} rows, and leaves too few to train on",
                            survey.test_rows, count),
                "choose a smaller test set");
  }
  survey.sample = sample.take();
  return survey;
}

}  // namespace millstream::detail
