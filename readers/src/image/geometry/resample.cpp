#include "image/geometry/resample.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <type_traits>
#include <vector>

#include "image/geometry/taps.hpp"
#include "image/simd.hpp"

// The result is made in bands of eight rows, with a row in each lane of a vector. Blending columns is then
// the same few operations for any filter and any number of channels, and wastes no lane.
namespace millstream::detail {
namespace {

constexpr int band_rows = simd::lanes;
/// Bytes are read and written in blocks of this many from each row.
constexpr int band_block = 16;

/// Calls `function` with the length of a run of taps: as a constant if it is a common one, so that the loop
/// over the run unrolls.
template <int Longest = 6, class Function>
void with_run(int run, const Function& function) {
  if constexpr (Longest < 2) {
    function(run);
  } else if (run == Longest) {
    function(std::integral_constant<int, Longest>());
  } else {
    with_run<Longest - 1>(run, function);
  }
}

/// One source row for row n of a band and one for row n + 4, with the weight of each in its half.
struct RowTap {
  /// The weighted values of the block at `at`. Vector n has values n, n + 4, n + 8 and n + 12 of both rows.
  std::array<simd::Floats, 4> weighted(std::ptrdiff_t at) const {
    using Words = std::uint32_t __attribute__((vector_size(32)));
    const auto words = simd::Ints(simd::load_halves(low + at, high + at));
    return {weights[0] * simd::as_floats(words & 0xFF), weights[1] * simd::as_floats(words & 0xFF00),
            weights[2] * simd::as_floats(words & 0xFF'0000),
            weights[0] * simd::as_floats(simd::Ints(Words(words) >> 24U))};
  }

  const std::uint8_t* low;
  const std::uint8_t* high;
  /// Divided by 1, 2^8 and 2^16. Masking a byte where it lies is faster than moving it, and rounds alike.
  std::array<simd::Floats, 3> weights;
};

/// The first half of the work: blends the values from `first` to `end` for rows `pair` and `pair` + 4 of a
/// band, into a quarter of each block of `strip`. The last pair then turns the block into columns.
template <class Run>
[[gnu::noinline]] void blend_rows(const RowTap* __restrict taps, Run run, std::ptrdiff_t pair,
                                  std::ptrdiff_t first, std::ptrdiff_t end, simd::Floats* __restrict strip) {
  for (std::ptrdiff_t at = first; at < end; at += band_block, strip += band_block) {
    std::array sums = taps->weighted(at);
    for (int k = 1; k < run; ++k) {
      const std::array terms = taps[k].weighted(at);
      for (int n = 0; n < 4; ++n) sums[n] += terms[n];
    }
    for (int n = 0; n < 4; ++n) {
      if (pair < 3) {
        strip[n + 4 * pair] = sums[n];
      } else {
        const std::array columns = simd::transposed(strip[n], strip[n + 4], strip[n + 8], sums[n]);
        for (int i = 0; i < 4; ++i) strip[n + 4 * i] = columns[i];
      }
    }
  }
}

/// The second half of the work, for the result's pixels from `left` to `right`. `strip` starts with the run
/// of the first.
template <int Channels, class Run>
[[gnu::noinline]] void blend_columns(const simd::Floats* strip, const Taps& across, Run run, int left,
                                     int right, simd::Ints* __restrict columns) {
  const int start = across.first(left);
  for (int x = left; x < right; ++x, columns += Channels) {
    const simd::Floats* values = strip + std::ptrdiff_t{across.first(x) - start} * Channels;
    const float* weight = across.weights(x);
    std::array<simd::Floats, Channels> sums;
    for (int c = 0; c < Channels; ++c) sums[c] = *weight * values[c];
    for (int k = 1; k < run; ++k) {
      values += Channels;
      weight += Taps::stride;
      for (int c = 0; c < Channels; ++c) sums[c] += *weight * values[c];
    }
    for (int c = 0; c < Channels; ++c) columns[c] = simd::rounded(sums[c]);
  }
}

/// Turns a block of columns back into rows, and writes up to `count` bytes of each at `at`.
void store_block(const simd::Ints* columns, const std::array<std::uint8_t*, band_rows>& rows,
                 std::ptrdiff_t at, std::ptrdiff_t count) {
  const auto four = [columns](std::ptrdiff_t first) {
    constexpr simd::Bytes by_row{0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15,
                                 0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
    const simd::Ints* const values = columns + first;
    return simd::Ints(simd::picked(simd::narrowed(values[0], values[1], values[2], values[3]), by_row));
  };
  const std::array pairs = simd::transposed(four(0), four(4), four(8), four(12));
  const auto* const bytes = reinterpret_cast<const std::uint8_t*>(pairs.data());
  const auto copy = [&](auto size) {
    for (std::ptrdiff_t row = 0; row < band_rows; ++row)
      std::memcpy(rows[row] + at, bytes + (row % 4 * 2 + row / 4) * band_block, size);
  };
  if (count < band_block) return copy(count);
  copy(std::integral_constant<std::size_t, band_block>());
}

template <int Channels>
class Resampler final : public Scaler {
 public:
  Resampler(const Plan& plan, const Rectangle<int>& cover, const cv::Mat& target)
      : target_(target),
        across_(plan.region.x - cover.x, plan.region.width, cover.width, target.cols, plan),
        down_(plan.region.y - cover.y, plan.region.height, cover.height, target.rows, plan),
        row_bytes_(Channels * cover.width),
        piece_(piece_for(cover.width, target.cols)),
        columns_(std::size_t{Channels} * piece_) {
    int span = 0;
    for (int top = 0; top < target.rows; top += band_rows)
      span = std::max(span, end_of(top) - down_.first(top));
    kept_.create(span, row_bytes_ + band_block, CV_8U);
  }

  void take(const Band& band) override {
    const int end = band.top + band.height;
    for (; top_ < target_.rows && end_of(top_) <= end; top_ += band_rows) {
      find_taps(band);
      blend_band();
    }
    if (top_ >= target_.rows) return;
    for (int y = std::max(down_.first(top_), band.top); y < end; ++y)
      std::memcpy(kept_.ptr(y % kept_.rows), band.row(y - band.top), row_bytes_);
  }

 private:
  /// A band is made in pieces of this many pixels, whose strip and columns fit in the first-level cache.
  static int piece_for(std::int64_t sources, std::int64_t results) {
    constexpr int most_vectors = 704;
    const auto pixels = static_cast<int>(most_vectors * results / (Channels * (results + sources)));
    return std::max(pixels / band_block, 1) * band_block;
  }

  /// Lanes below the result's last row repeat it.
  int row_in_lane(int lane) const { return std::min(top_ + lane, target_.rows - 1); }

  /// The end of the source rows for the band that starts at `top`.
  int end_of(int top) const { return down_.first(std::min(top + band_rows, target_.rows) - 1) + down_.run(); }

  void find_taps(const Band& band) {
    const auto source = [&](int y) -> const std::uint8_t* {
      return y < band.top ? kept_.ptr(y % kept_.rows) : band.row(y - band.top);
    };
    for (int pair = 0; pair < 4; ++pair) {
      const int low = row_in_lane(pair);
      const int high = row_in_lane(pair + 4);
      std::vector<RowTap>& taps = taps_.at(pair);
      taps.clear();
      for (int k = 0; k < down_.run(); ++k) {
        const float a = down_.weights(low)[k * Taps::stride];
        const float b = down_.weights(high)[k * Taps::stride];
        if (a == 0 && b == 0) continue;  // Most runs are longer than their filter.
        const simd::Floats weight{a, a, a, a, b, b, b, b};
        taps.push_back({source(down_.first(low) + k),
                        source(down_.first(high) + k),
                        {weight, weight * 0x1p-8F, weight * 0x1p-16F}});
      }
    }
  }

  void blend_band() {
    std::array<std::uint8_t*, band_rows> rows{};
    for (int lane = 0; lane < band_rows; ++lane) rows[lane] = target_.ptr(row_in_lane(lane));
    for (int left = 0; left < target_.cols; left += piece_) {
      const int right = std::min(left + piece_, target_.cols);
      const int first = Channels * across_.first(left);
      const int end = Channels * (across_.first(right - 1) + across_.run());
      strip_.resize(std::max<std::size_t>(strip_.size(), end - first + band_block));
      for (int pair = 0; const std::vector<RowTap>& taps : taps_) {
        with_run(static_cast<int>(taps.size()),
                 [&](auto run) { blend_rows(taps.data(), run, pair, first, end, strip_.data()); });
        ++pair;
      }
      with_run(across_.run(), [&](auto run) {
        blend_columns<Channels>(strip_.data(), across_, run, left, right, columns_.data());
      });
      const int count = Channels * (right - left);
      for (int at = 0; at < count; at += band_block)
        store_block(&columns_[at], rows, Channels * left + at, count - at);
    }
  }

  cv::Mat target_;
  Taps across_;
  Taps down_;
  int row_bytes_;  // Of the source.
  int piece_;
  int top_ = 0;   // Of the next band of the result.
  cv::Mat kept_;  // A ring of the rows of earlier source bands that it needs.
  std::array<std::vector<RowTap>, 4> taps_;
  std::vector<simd::Floats> strip_;
  std::vector<simd::Ints> columns_;
};

}  // namespace

Rectangle<int> covering(const Region& region) {
  const auto x = static_cast<int>(region.x);
  const auto y = static_cast<int>(region.y);
  return {x, y, static_cast<int>(std::ceil(region.x + region.width)) - x,
          static_cast<int>(std::ceil(region.y + region.height)) - y};
}

std::unique_ptr<Scaler> resampler(const Plan& plan, const cv::Mat& target) {
  if (target.channels() == 1) return std::make_unique<Resampler<1>>(plan, covering(plan.region), target);
  return std::make_unique<Resampler<3>>(plan, covering(plan.region), target);
}

}  // namespace millstream::detail
