#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>

#include "millstream/datasets/table.hpp"

namespace millstream {

/// Options for `AvazuEncoder::build`.
struct AvazuEncoderOptions {
  /// How many rows, from the start of the file, are read to collect the categories. Categories that first
  /// appear later in a column share one index.
  std::int64_t rows = 500'000;
  /// Reproduces PaddlePaddle's features exactly: the column `id`, which is noise, becomes a feature, and
  /// `device_id` and `site_id` are joined with no separator before they are hashed.
  bool as_published = false;
};

/// An encoder for the fixed features that PaddlePaddle's click-through program takes from Avazu's columns.
/// To learn from all the columns instead, call `prepare_table` with `avazu_options()`.
class AvazuEncoder : public TableEncoder {
 public:
  /// Wraps an encoder, such as one from `TableEncoder::load`, without checking its kind.
  AvazuEncoder(TableEncoder encoder) : TableEncoder(std::move(encoder)) {}

  /// Collects the categories from the first rows of `csv`, a table with Avazu's columns.
  /// Throws an Error if a column is missing, or if a row is bad and `open` does not skip it.
  static AvazuEncoder build(const std::string& csv, const AvazuEncoderOptions& options = {},
                            const OpenOptions& open = {});
};

/// Options for `prepare_avazu`.
struct AvazuOptions {
  AvazuEncoderOptions encoder;
  /// The size of the test set, which is taken from the start of the file.
  std::int64_t test_rows = 10'000;
  /// The size of the training set, which follows the test rows. By default it is the rest of the file.
  std::optional<std::int64_t> train_rows;
};

/// What `prepare_avazu` wrote.
struct PreparedAvazu {
  CtrDimensions dimensions;
  std::int64_t test_rows = 0;
  std::int64_t train_rows = 0;
};

/// Prepares Avazu's data as PaddlePaddle's program does: with an AvazuEncoder, and with the first rows as
/// the test set. The files in `folder` have the names and formats of those from `prepare_table`.
/// Throws an Error if the test set leaves no row to train on.
PreparedAvazu prepare_avazu(const std::string& csv, const std::filesystem::path& folder,
                            const AvazuOptions& options = {}, const OpenOptions& open = {});

}  // namespace millstream
