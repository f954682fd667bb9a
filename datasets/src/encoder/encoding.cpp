#include "encoder/encoding.hpp"

#include <cmath>
#include <utility>

namespace millstream::detail {
namespace {

/// A feature, and where its slots lie in the model's two inputs.
struct PlacedFeature {
  Feature feature;
  ValuePlaces places;
  std::int32_t deep_start = 0;
  std::int32_t wide_start = 0;
  /// For each of a number's ranges, its place among them from -1 to 1. The wide input has this as one more
  /// value, from which a trend is learnt with far fewer rows than the ranges' own weights need.
  std::vector<float> trend;
};

class FeatureEncoder {
 public:
  explicit FeatureEncoder(std::vector<Feature> features) {
    std::int64_t deep = 0;
    std::int64_t wide = 0;
    for (Feature& feature : features) {
      PlacedFeature placed{
          {}, ValuePlaces(feature.seen), static_cast<std::int32_t>(deep), static_cast<std::int32_t>(wide)};
      const std::uint32_t ranges = feature.ranges();
      for (std::uint32_t range = 0; ranges > 1 && range < ranges; ++range)
        placed.trend.push_back(static_cast<float>(std::round(200.0 * range / (ranges - 1) - 100) / 100));
      deep += feature.input == Feature::Input::cross ? 0 : feature.slots();
      wide += std::int64_t{feature.slots()} + feature.hashed + (placed.trend.empty() ? 0 : 1);
      if (wide > INT32_MAX) throw Error("the encoder has more indices than an int32 can count");
      most_deep_ += feature.input == Feature::Input::cross ? 0 : 1;
      most_wide_ += placed.trend.empty() ? 1 : 2;
      placed.feature = std::move(feature);
      features_.push_back(std::move(placed));
    }
    dimensions_ = {static_cast<std::int32_t>(deep), static_cast<std::int32_t>(wide)};
  }

  CtrDimensions dimensions() const { return dimensions_; }

  void encode(const Cells& cells, std::span<const ColumnReader> columns, EncodedRow& row) const {
    find_values(cells, columns, row.values);
    CtrSample& sample = row.sample;
    sample.deep.resize(most_deep_);
    sample.wide.resize(most_wide_);
    sample.values.resize(most_wide_);
    row.unseen.clear();
    Ends ends{sample.deep.data(), sample.wide.data(), sample.values.data()};
    for (const Value* next = row.values.data(); const PlacedFeature& placed : features_) {
      const Value value = *next++;
      const Feature::Input input = placed.feature.input;
      const bool is_seen = input == Feature::Input::number && value.is_number()
                               ? add_number(placed, value.number(), ends)
                               : add_category(placed, value, ends);
      if (input == Feature::Input::number && !is_seen && value.is_text()) {
        columns[placed.feature.sources.front()].refuse(
            cells, "is not a number",
            "if the column holds categories, prepare the table with --category for it");
      }
      if (is_seen || input == Feature::Input::cross) continue;
      const std::size_t column = placed.feature.sources.front();
      if (row.unseen.empty() || row.unseen.back() != column) row.unseen.push_back(column);
    }
    sample.wide.resize(ends.wide - sample.wide.data());
    sample.values.resize(sample.wide.size());
  }

 private:
  /// Where a sample's lists go on.
  struct Ends {
    void add_wide(std::uint32_t index, float value) {
      *wide++ = static_cast<std::int32_t>(index);
      *values++ = value;
    }

    std::int32_t* deep;
    std::int32_t* wide;
    float* values;
  };

  void find_values(const Cells& cells, std::span<const ColumnReader> columns,
                   std::vector<Value>& values) const {
    values.resize(features_.size());
    std::size_t column = SIZE_MAX;
    Value in_column;  // A time's features follow each other, and share it.
    for (std::size_t index = 0; const PlacedFeature& placed : features_) {
      const Feature& feature = placed.feature;
      Value value;
      if (feature.input == Feature::Input::cross) {
        for (const std::size_t part : feature.sources)
          value = features_[part].feature.crossed(value, values[part]);
      } else {
        if (std::exchange(column, feature.sources.front()) != feature.sources.front())
          in_column = columns[column](cells);
        value = feature.part_of(in_column);
      }
      if (feature.seen.size() > 256) placed.places.prefetch(value);
      values[index++] = value;
    }
  }

  // These two return whether the value is like one in the training rows.

  static bool add_number(const PlacedFeature& placed, double number, Ends& ends) {
    const Feature& feature = placed.feature;
    const std::uint32_t range = feature.range_of(number);
    const std::uint32_t slot = 1 + feature.indexed + range;
    *ends.deep++ = placed.deep_start + static_cast<std::int32_t>(slot);
    ends.add_wide(placed.wide_start + slot, 1);
    if (!placed.trend.empty())
      ends.add_wide(placed.wide_start + feature.slots() + feature.hashed, placed.trend[range]);
    return number >= feature.least && number <= feature.most;
  }

  static bool add_category(const PlacedFeature& placed, Value value, Ends& ends) {
    const Feature& feature = placed.feature;
    const std::uint32_t place = placed.places[value];
    std::uint32_t slot = place < feature.indexed ? place + 1 : 0;
    if (feature.input != Feature::Input::cross)
      *ends.deep++ = placed.deep_start + static_cast<std::int32_t>(slot);
    if (feature.hashed > 0 && slot == 0)
      slot = feature.slots() + static_cast<std::uint32_t>(mixed(value.bits) >> 32U) % feature.hashed;
    ends.add_wide(placed.wide_start + slot, 1);
    return place != ValuePlaces::absent;
  }

  std::vector<PlacedFeature> features_;
  CtrDimensions dimensions_;
  std::size_t most_deep_ = 0;  // The indices of one sample.
  std::size_t most_wide_ = 0;
};

}  // namespace

std::shared_ptr<const Encoding> encoding_of(TableFeatures features) {
  Encoding encoding{.text = to_text(features), .columns = features.columns, .positive = features.positive};
  encoding.expected_unseen.resize(features.styles.size());
  for (const Feature& feature : features.features) {
    if (feature.input != Feature::Input::cross)
      encoding.expected_unseen[feature.sources.front()] += feature.expected_unseen;
  }
  const auto encoder = std::make_shared<const FeatureEncoder>(std::move(features.features));
  encoding.dimensions = encoder->dimensions();
  encoding.bind = [encoder, names = features.columns.others,
                   styles = features.styles](const TableFile& table) {
    std::vector<ColumnReader> columns;
    for (const std::size_t place : table.places_of(names)) {
      ColumnStyle style = styles[columns.size()];
      if (style.time) style.time = find_time_style(table, place, true, style.time).value_or(*style.time);
      columns.emplace_back(table, place, std::move(style));
    }
    return RowEncoder(
        [encoder, columns](const Cells& cells, EncodedRow& row) { encoder->encode(cells, columns, row); });
  };
  return std::make_shared<const Encoding>(std::move(encoding));
}

}  // namespace millstream::detail
