#include "image/geometry/interpolate.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <opencv2/core.hpp>
#include <vector>

#include "image/simd.hpp"

namespace millstream::detail {
namespace {

/// The value at `share` of the way between the middle two of two or four neighbours.
template <std::size_t Count>
simd::Floats between_neighbours(const std::array<simd::Floats, Count>& values, simd::Floats share) {
  const simd::Floats left = values[Count / 2 - 1];
  const simd::Floats right = values[Count / 2];
  if constexpr (Count == 2) {
    return left + (right - left) * share;
  } else {  // Keys's cubic with a = -1, which Pillow uses for warps.
    const simd::Floats outer = values[3] - values[0];
    const simd::Floats slope = right - values[0];
    const simd::Floats third = outer + left - right;
    return left + share * (slope + share * (right - left - slope - third + share * third));
  }
}

/// Where the pixels of one row of the result lie along one axis of a source that has a frame of `reach`.
class RowPlaces {
 public:
  RowPlaces(int width, double step, double row_step, double offset, int sources, int reach)
      : along_(width),
        pixels_(width),
        shares_(width),
        row_step_(row_step),
        offset_(offset),
        sources_(sources),
        reach_(reach) {
    for (int column = 0; column < width; ++column) along_[column] = step * (column + 0.5);
  }

  void find(int row) {
    if (row > 0 && row_step_ == 0) return;
    using Places = double __attribute__((vector_size(32)));
    using Pixels = std::int32_t __attribute__((vector_size(16)));
    using Shares = float __attribute__((vector_size(16)));
    const double of_row = row_step_ * (row + 0.5);
    const double offset = offset_;
    const double sources = sources_;
    const double reach = reach_;
    int* pixel = pixels_.data();
    float* share = shares_.data();
    for (const double *along = along_.data(), *end = along + along_.size(); along < end;
         along += 4, pixel += 4, share += 4) {
      const Places place = simd::load<Places>(along) + of_row + offset;
      const Places framed = ((place >= 0) & (place < sources)) ? place + reach - 0.5 : -1.0;
      const auto whole = __builtin_convertvector(framed, Pixels);
      simd::store(pixel, whole);
      simd::store(share, __builtin_convertvector(framed - __builtin_convertvector(whole, Places), Shares));
    }
  }

  /// The neighbour before each of eight places, or -1 outside the source.
  simd::Ints pixels(int column) const { return simd::load<simd::Ints>(&pixels_[column]); }
  /// How far each is from there to the next neighbour.
  simd::Floats shares(int column) const { return simd::load<simd::Floats>(&shares_[column]); }

 private:
  std::vector<double> along_;
  std::vector<int> pixels_;
  std::vector<float> shares_;
  double row_step_;
  double offset_;
  int sources_;
  int reach_;
};

/// For each of eight pixels, `Count` bytes that follow each other in the source.
template <int Count>
class Neighbourhoods {
 public:
  /// It reads whole eights of bytes. The processor's own gathers are no faster, and on some far slower.
  Neighbourhoods(const std::uint8_t* start, const std::uint32_t* offsets) {
    using Eights = std::uint64_t __attribute__((vector_size(32)));
    for (std::size_t word = 0; word < words_.size(); word += 2, start += 8) {
      const auto at = [&](int lane) { return simd::load<std::uint64_t>(start + offsets[lane]); };
      const auto a = simd::Floats(Eights{at(0), at(1), at(4), at(5)});
      const auto b = simd::Floats(Eights{at(2), at(3), at(6), at(7)});
      words_[word] = simd::Bytes(__builtin_shufflevector(a, b, 0, 2, 8, 10, 4, 6, 12, 14));
      words_[word + 1] = simd::Bytes(__builtin_shufflevector(a, b, 1, 3, 9, 11, 5, 7, 13, 15));
    }
  }

  simd::Floats operator[](int byte) const {
    return simd::as_floats(simd::widened(words_[byte / 4], simd::Ints{0, 4, 8, 12, 0, 4, 8, 12} + byte % 4));
  }

 private:
  std::array<simd::Bytes, std::size_t{2} * ((Count + 7) / 8)> words_;
};

/// Eight pixels, each from a square of `Side` neighbours whose first byte is at its offset.
template <int Side, int Channels>
std::array<simd::Ints, Channels> blend_squares(const std::uint8_t* start, std::size_t stride,
                                               const std::uint32_t* offsets, simd::Floats across,
                                               simd::Floats down) {
  std::array<std::array<simd::Floats, Side>, Channels> rows;
#pragma GCC unroll 4
  for (int y = 0; y < Side; ++y) {
    const Neighbourhoods<Side * Channels> bytes(start + y * stride, offsets);
#pragma GCC unroll 3
    for (int c = 0; c < Channels; ++c) {
      std::array<simd::Floats, Side> row;
      for (int x = 0; x < Side; ++x) row[x] = bytes[x * Channels + c];
      rows[c][y] = between_neighbours(row, across);
    }
  }
  std::array<simd::Ints, Channels> pixels;
  for (int c = 0; c < Channels; ++c) pixels[c] = simd::truncated(between_neighbours(rows[c], down));
  return pixels;
}

template <int Reach, int Channels>
[[gnu::flatten]] void interpolate_rows(const cv::Mat& source, const std::array<double, 6>& m, Rgb fill,
                                       cv::Mat target) {
  // With its edge repeated, the source has every neighbour. Three more rows leave room for reading in eights.
  // Even for the narrowest image, that is under 2^32 bytes.
  cv::Mat framed;
  cv::copyMakeBorder(source, framed, Reach, Reach + 3, Reach, Reach, cv::BORDER_REPLICATE);
  const std::uint8_t* const start = framed.data;
  const auto stride = static_cast<std::uint32_t>(framed.step);

  const int width = (target.cols + simd::lanes - 1) / simd::lanes * simd::lanes;
  RowPlaces x(width, m[0], m[1], m[2], source.cols, Reach);
  RowPlaces y(width, m[3], m[4], m[5], source.rows, Reach);
  std::vector<std::uint32_t> offsets(width);
  std::vector<std::uint8_t> blended(std::size_t{Channels} * width);
  for (int row = 0; row < target.rows; ++row) {
    x.find(row);
    y.find(row);
    for (int column = 0; column < width; column += simd::lanes) {
      using Offsets = std::uint32_t __attribute__((vector_size(32)));
      const Offsets first =
          Offsets(y.pixels(column) + 1 - Reach) * stride + Offsets(x.pixels(column) + 1 - Reach) * Channels;
      simd::store(&offsets[column], (x.pixels(column) | y.pixels(column)) < 0 ? 0 : first);
    }
    for (int column = 0; column < width; column += simd::lanes) {
      std::array pixels = blend_squares<2 * Reach, Channels>(start, stride, &offsets[column],
                                                             x.shares(column), y.shares(column));
      const simd::Ints outside = (x.pixels(column) | y.pixels(column)) < 0;
      for (int c = 0; c < Channels; ++c) pixels[c] = outside != 0 ? int{fill[c]} : pixels[c];
      simd::store_pixels(&blended[std::size_t{Channels} * column], pixels);
    }
    std::memcpy(target.ptr(row), blended.data(), target.cols * target.elemSize());
  }
}

}  // namespace

void interpolate(const cv::Mat& source, const std::array<double, 6>& matrix, Interpolation interpolation,
                 Rgb fill, const cv::Mat& target) {
  const bool gray = source.channels() == 1;
  if (interpolation == Interpolation::linear)
    return (gray ? interpolate_rows<1, 1> : interpolate_rows<1, 3>)(source, matrix, fill, target);
  (gray ? interpolate_rows<2, 1> : interpolate_rows<2, 3>)(source, matrix, fill, target);
}

}  // namespace millstream::detail
