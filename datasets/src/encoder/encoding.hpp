#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "encoder/feature.hpp"
#include "table/column_reader.hpp"

namespace millstream::detail {

/// A row's indices. Encoding row after row into one of these allocates nothing.
struct EncodedRow {
  void clear() {
    sample.deep.resize(0);
    sample.wide.resize(0);
    sample.values.resize(0);
    unseen.clear();
  }

  CtrSample sample;
  std::vector<std::size_t> unseen;  ///< The encoder's columns whose values training did not meet.
  std::vector<Value> values;        ///< Room for the encoder's own use.
};

/// Replaces a row's lists by those for these cells.
using RowEncoder = std::function<void(const Cells&, EncodedRow&)>;

/// What lies behind a TableEncoder, whichever format it is stored in.
struct Encoding {
  std::string text;
  CtrDimensions dimensions;
  SoughtColumns columns;                ///< Its `others` are the columns that are encoded.
  std::vector<double> expected_unseen;  ///< For each of those.
  std::string positive;
  /// Finds the columns in a table, and how that table spells their values.
  std::function<RowEncoder(const TableFile&)> bind;
};

/// All that is learnt from a table's training rows.
struct TableFeatures {
  SoughtColumns columns;
  std::vector<ColumnStyle> styles;  ///< For each of the columns' `others`.
  std::string positive;
  std::vector<Feature> features;
};

std::shared_ptr<const Encoding> encoding_of(TableFeatures features);

std::string to_text(const TableFeatures& features);
/// `name` is what errors call the text.
TableFeatures parse_table_features(std::string_view text, const std::string& name);
/// Reads the format of PaddlePaddle's features for Avazu, whose first word is "avazu".
std::shared_ptr<const Encoding> parse_avazu_encoding(std::string_view text, const std::string& name);

}  // namespace millstream::detail
