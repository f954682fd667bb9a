#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>

#include "millstream/datasets/detail/short_vector.hpp"
#include "millstream/pipeline/columns.hpp"
#include "millstream/pipeline/reader.hpp"

namespace millstream {

/// The widths of the click-through model's two sparse inputs. A prepared folder stores them in its meta file.
struct CtrDimensions {
  /// The name of the meta file in a prepared folder.
  static constexpr const char* file_name = "data.meta.txt";

  /// Reads a meta file, which has the lines `dnn_input_dim: N` and `lr_input_dim: N`.
  /// Throws an Error if either is missing or not positive, or if the file holds anything else.
  static CtrDimensions load(const std::filesystem::path& path);
  /// Returns the contents of a meta file with these widths.
  std::string text() const;
  bool operator==(const CtrDimensions&) const = default;

  std::int32_t deep = 0;  ///< The width of the deep input. Every deep index is below it.
  std::int32_t wide = 0;  ///< The width of the wide, or linear, input. Every wide index is below it.
};

/// One sample for the click-through model, such as an impression of an advertisement or a row of a table.
/// Its three lists are contiguous ranges with `push_back` and `resize`, like `std::vector`.
struct CtrSample {
  /// Returns the size that counts against a run's memory limit.
  std::size_t bytes() const { return sizeof *this + 4 * (deep.size() + wide.size() + values.size()); }

  CtrDimensions dimensions;                   ///< The widths that the sparse columns of a batch get.
  detail::ShortVector<std::int32_t, 8> deep;  ///< The indices at which the deep input is 1.
  detail::ShortVector<std::int32_t, 8> wide;  ///< The indices at which the wide input has a value.
  detail::ShortVector<float, 8> values;       ///< The value at each index in `wide`.
  float click = 0;                            ///< The label: 0 or 1, or any number for regression.
};

/// Lets `batch` take CtrSample. The batch gets the sparse (CSR) columns `dnn_input` and `lr_input`, for the
/// deep and the wide input, and the float32 column `click`.
void columns(const CtrSample& sample, Columns& out);

/// Which labels a reader of click-through data accepts.
enum class Clicks : std::uint8_t {
  binary,   ///< Each label must be 0 or 1.
  real,     ///< A label may be any finite number, for regression.
  ignored,  ///< Labels may be absent, as for prediction, and every sample's `click` is 0.
};

/// Streams a CtrSample for each line of a text file, which may be gzipped. A line holds deep indices, a tab,
/// wide `index:value` pairs, a tab and the click. A malformed line, or one with an index outside
/// `dimensions`, is a bad sample.
///
/// The reader is fastest when `batch` follows it directly, or with only one `shuffle` between them, because
/// the lines then travel in blocks. The batches and positions are the same either way.
///
///     ctr_lines("train.txt", CtrDimensions::load("data.meta.txt")) | shuffle(100'000) | batch(256)
Reader<CtrSample> ctr_lines(const std::string& path, CtrDimensions dimensions,
                            Clicks clicks = Clicks::binary);

/// Options for `ctr_batches`.
struct CtrBatchOptions {
  std::size_t batch_size = 10'000;
  /// The number of samples in the shuffle buffer; 1 keeps their order.
  std::size_t shuffle = 1;
  /// Where the batches are delivered; by default, the CPU.
  Device device;
};

/// Shuffles, batches and prefetches click-through samples, as `millstream train ctr` does. The batches have
/// the sparse columns `dnn_input` and `lr_input`, and the float32 column `click`.
///
///     ctr_batches(ctr_lines("train.txt", dimensions), {.batch_size = 256, .shuffle = 100'000})
Reader<Batch> ctr_batches(const Reader<CtrSample>& samples, const CtrBatchOptions& options = {});

namespace detail {
/// The line that `ctr_lines` would read it from, with no end.
std::string to_line(const CtrSample& sample, Clicks clicks = Clicks::binary);
}  // namespace detail
}  // namespace millstream
