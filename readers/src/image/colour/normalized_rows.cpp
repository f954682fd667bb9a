#include "image/colour/levels.hpp"
#include "millstream/pipeline/detail/row_table.hpp"
#include "millstream/readers/normalize.hpp"

namespace millstream {
namespace {

void normalize_levels(const std::uint8_t* levels, std::span<float> values, float mean, float deviation) {
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = detail::normalized_level<float>(levels[i], mean, deviation);
}

}  // namespace

detail::Chain detail::offering_normalized_rows(const Chain& normalize, const Chain& input,
                                               const NormalizeOptions& options, const std::string& field) {
  if (options.dtype != DType::float32 || options.mean.size() > 1 || options.deviation.size() > 1)
    return normalize;
  return offering_table(normalize, input, field, [&options](TableColumn& column) {
    Shape& shape = column.shape;
    if (column.convert || column.dtype != DType::uint8 || shape.size() != 3 || shape[2] != 1) return false;
    if (options.layout == ImageLayout::chw) shape = {1, shape[0], shape[1]};
    column.dtype = DType::float32;
    column.convert = [count = column.stored_bytes, mean = options.mean[0], deviation = options.deviation[0]](
                         const std::uint8_t* levels, void* place) {
      normalize_levels(levels, {static_cast<float*>(place), count}, mean, deviation);
    };
    return true;
  });
}

}  // namespace millstream
