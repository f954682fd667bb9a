#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>

#include "millstream/datasets/detail/short_vector.hpp"
#include "millstream/pipeline/columns.hpp"
#include "millstream/pipeline/reader.hpp"

namespace millstream {

/// The widths of the two sparse inputs.
struct CtrDimensions {
  static constexpr const char* file_name = "data.meta.txt";

  /// Reads a meta file.
  static CtrDimensions load(const std::filesystem::path& path);
  std::string text() const;
  bool operator==(const CtrDimensions&) const = default;

  std::int32_t deep = 0;
  std::int32_t wide = 0;
};

/// One impression. Its lists are contiguous ranges with `push_back` and `resize`, as a std::vector is.
struct CtrSample {
  std::size_t bytes() const { return sizeof *this + 4 * (deep.size() + wide.size() + values.size()); }

  CtrDimensions dimensions;
  detail::ShortVector<std::int32_t, 8> deep;  ///< Each has the value 1.
  detail::ShortVector<std::int32_t, 8> wide;
  detail::ShortVector<float, 8> values;  ///< Of `wide`.
  float click = 0;
};

/// The CSR columns "dnn_input" and "lr_input", and the float column "click".
void columns(const CtrSample& sample, Columns& out);

enum class Clicks : std::uint8_t {
  binary,   ///< 0 or 1.
  real,     ///< Any number.
  ignored,  ///< There need be none, and each reads as 0.
};

/// Streams a file, plain or gzip, with a line for each sample: deep indices, a tab, wide index:value pairs, a
/// tab and the click.
///
///     ctr_lines("train.txt", CtrDimensions::load("data.meta.txt")) | shuffle(100'000) | batch(256)
Reader<CtrSample> ctr_lines(const std::string& path, CtrDimensions dimensions,
                            Clicks clicks = Clicks::binary);

struct CtrBatchOptions {
  std::size_t batch_size = 10'000;
  /// The size of the shuffle buffer; 1 keeps the order.
  std::size_t shuffle = 1;
  Device device;
};

/// The ready-made reader: `samples | shuffle | batch | prefetch`.
Reader<Batch> ctr_batches(const Reader<CtrSample>& samples, const CtrBatchOptions& options = {});

namespace detail {
/// The line that `ctr_lines` would read it from, with no end.
std::string to_line(const CtrSample& sample, Clicks clicks = Clicks::binary);
}  // namespace detail
}  // namespace millstream
