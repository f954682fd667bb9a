#include "image/jpeg/idct.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <cstring>

#include "image/jpeg/avx2.hpp"

HWY_BEFORE_NAMESPACE();
namespace millstream::detail::jpeg {
namespace {

using namespace avx2;

/// For the sum of the magnitudes in a column. The first pass multiplies by at most 5.55, so its results stay
/// under 2^14, and two of them can be added in 16 bits.
constexpr int column_limit = 2950;

/// Eight lines, each in one lane of 32 bits. The names give the two frequencies that a lane holds.
struct Lines {
  Shorts f04;
  Shorts f26;
  Shorts f13;
  Shorts f57;
};

/// Of the eight lines, two samples each. A transform to fewer than eight samples repeats them.
using SamplePairs = std::array<Shorts, 4>;

template <int shift>
HWY_INLINE Shorts descaled(Ints a, Ints b) {
  return ReorderDemote2To(i16, ShiftRight<shift>(a), ShiftRight<shift>(b));
}

/// Transforms in one dimension, and adds `level` to the results. The weights are cosines with 13 bits after
/// the point. They are libjpeg's butterflies multiplied out, so they have its rounding errors.
template <int side, int shift, int level>
HWY_INLINE SamplePairs transformed(const Lines& in) {
  const Ints rounding = Set(i32, (2 * level + 1) << (shift - 1));
  if constexpr (side == 8) {
    const Ints sum = weighted(in.f04, 8192, 8192) + rounding;
    const Ints difference = weighted(in.f04, 8192, -8192) + rounding;
    const Ints outer = weighted(in.f26, 10703, 4433);
    const Ints inner = weighted(in.f26, 4433, -10704);
    const std::array even{sum + outer, difference + inner, difference - inner, sum - outer};
    const std::array odd{weighted(in.f13, 11363, 9633) + weighted(in.f57, 6437, 2260),
                         weighted(in.f13, 9633, -2259) + weighted(in.f57, -11362, -6436),
                         weighted(in.f13, 6437, -11362) + weighted(in.f57, 2261, 9633),
                         weighted(in.f13, 2260, -6436) + weighted(in.f57, 9633, -11363)};
    return {descaled<shift>(even[0] + odd[0], even[1] + odd[1]),
            descaled<shift>(even[2] + odd[2], even[3] + odd[3]),
            descaled<shift>(even[3] - odd[3], even[2] - odd[2]),
            descaled<shift>(even[1] - odd[1], even[0] - odd[0])};
  } else if constexpr (side == 4) {
    const Ints constant = weighted(in.f04, 16384, 0) + rounding;
    const Ints wave = weighted(in.f26, 15137, -6270);
    const Ints outer = weighted(in.f13, 20995, 7373) + weighted(in.f57, -4926, -4176);
    const Ints inner = weighted(in.f13, 8697, -17799) + weighted(in.f57, 11893, -1730);
    const Shorts first = descaled<shift>(constant + wave + outer, constant - wave + inner);
    const Shorts second = descaled<shift>(constant - wave - inner, constant + wave - outer);
    return {first, second, first, second};
  } else {
    const Ints constant = rounding - weighted(in.f04, -32768, 0);
    const Ints wave = weighted(in.f13, 29692, -10426) + weighted(in.f57, 6967, -5906);
    const Shorts both = descaled<shift>(constant + wave, constant - wave);
    return {both, both, both, both};
  }
}

/// Turns the samples of the columns into the frequencies of the rows.
HWY_INLINE Lines transposed(const SamplePairs& rows) {
  const Shorts top_04_13 = even_pairs(rows[0], rows[1]);
  const Shorts top_26_57 = odd_pairs(rows[0], rows[1]);
  const Shorts bottom_04_13 = even_pairs(rows[2], rows[3]);
  const Shorts bottom_26_57 = odd_pairs(rows[2], rows[3]);
  return {ConcatLowerLower(i16, bottom_04_13, top_04_13), ConcatLowerLower(i16, bottom_26_57, top_26_57),
          ConcatUpperUpper(i16, bottom_04_13, top_04_13), ConcatUpperUpper(i16, bottom_26_57, top_26_57)};
}

/// Four samples of each row, with a row in each lane.
HWY_INLINE Ints by_rows(Shorts first, Shorts second) {
  alignas(16) static constexpr std::array<std::uint8_t, 16> order{0, 4, 8,  12, 1, 5, 9,  13,
                                                                  2, 6, 10, 14, 3, 7, 11, 15};
  return BitCast(i32, TableLookupBytes(clamped_bytes(first, second), LoadDup128(u8, order.data())));
}

HWY_INLINE void store_two_rows(Vec128<std::int32_t> rows, std::uint8_t* samples, std::size_t stride) {
  // As doubles, each half is stored by one instruction.
  const auto halves = BitCast(Full128<double>(), rows).raw;
  const double first = halves[0];
  const double second = halves[1];
  std::memcpy(samples, &first, sizeof(first));
  std::memcpy(samples + stride, &second, sizeof(second));
}

template <int side>
HWY_INLINE void store(const SamplePairs& columns, std::uint8_t* samples, std::size_t stride) {
  const Ints left = by_rows(columns[0], columns[1]);
  if constexpr (side == 8) {
    const Ints right = by_rows(columns[2], columns[3]);
    const Ints rows_0145 = InterleaveLower(i32, left, right);
    const Ints rows_2367 = InterleaveUpper(i32, left, right);
    const Full128<std::int32_t> half;
    store_two_rows(LowerHalf(rows_0145), samples, stride);
    store_two_rows(LowerHalf(rows_2367), samples + 2 * stride, stride);
    store_two_rows(UpperHalf(half, rows_0145), samples + 4 * stride, stride);
    store_two_rows(UpperHalf(half, rows_2367), samples + 6 * stride, stride);
  } else {
    std::array<std::int32_t, 8> rows{};
    StoreU(left, i32, rows.data());
    for (int y = 0; y < side; ++y) std::memcpy(samples + y * stride, &rows[y], side);
  }
}

HWY_INLINE Lines loaded(const Block& block) {
  const std::int16_t* values = block.values.data();
  return {Load(i16, values), Load(i16, values + 16), Load(i16, values + 32), Load(i16, values + 48)};
}

template <int side>
bool transform_row(const BlockRow row, const Block& steps) {
  constexpr int reduced = std::countr_zero(8U / side);
  Ints largest = Zero(i32);
  // Each pass has a loop of its own, since the processor cannot look past both to the next block.
  std::array<Lines, 64> halfway;
  for (std::size_t start = 0; start < row.units; start += halfway.size()) {
    const std::size_t count = std::min(halfway.size(), row.units - start);
    for (std::size_t i = 0; i < count; ++i) {
      const Lines in = loaded(row.first[(start + i) * row.blocks_in_unit]);
      const Lines by = loaded(steps);
      largest = Max(largest, pair_sums(Abs(in.f04), by.f04) + pair_sums(Abs(in.f26), by.f26) +
                                 pair_sums(Abs(in.f13), by.f13) + pair_sums(Abs(in.f57), by.f57));
      const Lines columns{in.f04 * by.f04, in.f26 * by.f26, in.f13 * by.f13, in.f57 * by.f57};
      halfway[i] = transposed(transformed<side, 11 + reduced, 0>(columns));
    }
    for (std::size_t i = 0; i < count; ++i) {
      store<side>(transformed<side, 18 + reduced, 128>(halfway[i]),
                  row.samples + (start + i) * row.unit_width, row.stride);
    }
  }
  return AllFalse(i32, largest > Set(i32, column_limit));
}

bool average_row(const BlockRow row, const Block& steps) {
  for (std::size_t i = 0; i < row.units; ++i) {
    const int dc = row.first[i * row.blocks_in_unit].values[0] * steps.values[0];
    if (std::abs(dc) > column_limit) return false;
    row.samples[i * row.unit_width] = std::clamp(((dc + 4) >> 3) + 128, 0, 255);
  }
  return true;
}

}  // namespace
}  // namespace millstream::detail::jpeg
HWY_AFTER_NAMESPACE();

namespace millstream::detail::jpeg {

bool inverse_transform(const BlockRow& row, const Block& steps, int side) {
  switch (side) {
    case 8:
      return transform_row<8>(row, steps);
    case 4:
      return transform_row<4>(row, steps);
    case 2:
      return transform_row<2>(row, steps);
    default:
      return average_row(row, steps);
  }
}

}  // namespace millstream::detail::jpeg
