#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>

#include "millstream/datasets/table.hpp"

namespace millstream {

struct AvazuEncoderOptions {
  std::int64_t rows = 500'000;  ///< The leading rows whose categories get an index of their own.
  /// As PaddlePaddle has it: `id`, which is noise, is a feature, and the two texts of the cross run together.
  bool as_published = false;
};

/// The fixed features that PaddlePaddle's program takes from Avazu's columns. `prepare_table` with
/// `avazu_options()` learns from all the columns instead.
class AvazuEncoder : public TableEncoder {
 public:
  AvazuEncoder(TableEncoder encoder) : TableEncoder(std::move(encoder)) {}

  static AvazuEncoder build(const std::string& csv, const AvazuEncoderOptions& options = {},
                            const OpenOptions& open = {});
};

struct AvazuOptions {
  AvazuEncoderOptions encoder;
  std::int64_t test_rows = 10'000;         ///< The first rows.
  std::optional<std::int64_t> train_rows;  ///< Those after them; by default, all.
};

struct PreparedAvazu {
  CtrDimensions dimensions;
  std::int64_t test_rows = 0;
  std::int64_t train_rows = 0;
};

/// Writes the files that `prepare_table` does, but with an AvazuEncoder, and with the first rows as the test
/// set.
PreparedAvazu prepare_avazu(const std::string& csv, const std::filesystem::path& folder,
                            const AvazuOptions& options = {}, const OpenOptions& open = {});

}  // namespace millstream
