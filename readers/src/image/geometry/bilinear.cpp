#include "image/geometry/bilinear.hpp"

#include <immintrin.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <opencv2/core/utility.hpp>
#include <utility>

namespace millstream::detail {
#ifdef __AVX2__
namespace {

/// Where a result's centre lies among the source's. Every rounding here and below is OpenCV's.
struct Between {
  static constexpr int whole_weight = 2048;

  Between(int result, double step) {
    const auto centre = static_cast<float>((result + 0.5) * step - 0.5);
    first = static_cast<int>(centre);
    first -= static_cast<int>(centre < static_cast<float>(first));
    const float share = centre - static_cast<float>(first);
    first_weight = rounded((1 - share) * whole_weight);
    second_weight = rounded(share * whole_weight);
  }

  /// Halves go to the even neighbour. Unlike std::rint, this vectorises: from 2^23 on, floats are whole.
  static int rounded(float weight) { return static_cast<int>(weight + 0x1p23F) - (1 << 23); }

  int first = 0;
  int first_weight = 0;
  int second_weight = 0;
};

double step_between(int sources, int results) { return 1 / (static_cast<double>(results) / sources); }

__m256i vector_at(const void* address) { return _mm256_loadu_si256(static_cast<const __m256i*>(address)); }

/// Packing works on each half of a vector by itself, and leaves the quarters in this order.
constexpr int packed_order = 0b11'01'10'00;

/// Stretches one row. Each four values of the result are picked from a window of 16 source bytes, with one
/// shuffle.
template <int Channels>
class RowStretcher {
 public:
  static constexpr int window = 16;

  static bool can_stretch(int sources, int results) {
    // Four values belong to four grey pixels or to two in colour, and the last needs its neighbour too.
    constexpr int steps = Channels == 1 ? 3 : 1;
    constexpr int whole_pixels = window / Channels;
    return sources * Channels >= window && steps * step_between(sources, results) + 2 < whole_pixels;
  }

  RowStretcher(int sources, int results)
      : size_((results * Channels + 15) / 16 * 16),
        picks_(size_ + Channels),
        weights_(size_ + Channels),
        starts_(size_ / 4) {
    const double step = step_between(sources, results);
    const int size = size_;
    int* const picks = picks_.data();
    int* const weights = weights_.data();
    int* const starts = starts_.data();
    const int pixels = (size + Channels - 1) / Channels;
    for (int x = 0; x < pixels; ++x) {
      const Between at(x, step);
      // Past either end, the outer pixel has all the weight. Masks, unlike branches, let the loop vectorise.
      const int before = at.first >> 31;
      const int after = (sources - 2 - at.first) >> 31;
      const int first_weight = (at.first_weight & ~(before | after)) | (Between::whole_weight & before);
      const int second_weight = (at.second_weight & ~(before | after)) | (Between::whole_weight & after);
      const int first = std::min(std::max(at.first, 0), sources - 2);
      for (int channel = 0; channel < Channels; ++channel) {
        picks[x * Channels + channel] = first * Channels + channel;
        weights[x * Channels + channel] = first_weight + second_weight * 0x10000;
      }
    }
    for (int i = 0; i < size; i += 4) {
      const int start = std::min(picks[i] - i % Channels, sources * Channels - window);
      starts[i / 4] = start;
      // A value and its neighbour each widen to 16 bits: an index with its top bit set gives zero.
      constexpr auto neighbour_and_zeros = static_cast<int>(0x80'00'80'00U + Channels * 0x10000U);
      for (int k = 0; k < 4; ++k) picks[i + k] = (picks[i + k] - start) * 0x10001 + neighbour_and_zeros;
    }
  }

  int size() const { return size_; }

  /// Gives `size()` values, each 128 times its grey level.
  void stretch(const std::uint8_t* row, std::int16_t* result) const {
    const int* starts = starts_.data();
    const int* picks = picks_.data();
    const int* weights = weights_.data();
    const auto next_eight = [&] {
      const __m256i windows = _mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(row + starts[1]),
                                                  reinterpret_cast<const __m128i*>(row + starts[0]));
      const __m256i sums =
          _mm256_madd_epi16(_mm256_shuffle_epi8(windows, vector_at(picks)), vector_at(weights));
      starts += 2;
      picks += 8;
      weights += 8;
      return _mm256_srai_epi32(sums, 4);
    };
    for (const std::int16_t* end = result + size_; result < end; result += 16) {
      const __m256i low = next_eight();
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(result),
                          _mm256_permute4x64_epi64(_mm256_packs_epi32(low, next_eight()), packed_order));
    }
  }

 private:
  int size_;
  // These are not cleared, and need no allocation of their own for rows of usual lengths.
  cv::AutoBuffer<int, 1024> picks_;
  cv::AutoBuffer<int, 1024> weights_;
  cv::AutoBuffer<int, 1024> starts_;
};

constexpr int least_blended = 32;

void blend_two_rows(const std::int16_t* upper, const std::int16_t* lower, const Between& at,
                    std::uint8_t* result, int size) {
  const __m256i upper_weight = _mm256_set1_epi16(static_cast<std::int16_t>(at.first_weight));
  const __m256i lower_weight = _mm256_set1_epi16(static_cast<std::int16_t>(at.second_weight));
  const auto sixteen = [&](int i) {
    const __m256i sums = _mm256_adds_epi16(_mm256_mulhi_epi16(vector_at(upper + i), upper_weight),
                                           _mm256_mulhi_epi16(vector_at(lower + i), lower_weight));
    return _mm256_mulhrs_epi16(sums, _mm256_set1_epi16(0x2000));  // A quarter, rounded.
  };
  for (int next = 0; next < size; next += least_blended) {
    const int i = std::min(next, size - least_blended);  // The last vector overlaps the one before.
    _mm256_storeu_si256(
        reinterpret_cast<__m256i*>(result + i),
        _mm256_permute4x64_epi64(_mm256_packus_epi16(sixteen(i), sixteen(i + 16)), packed_order));
  }
}

template <int Channels>
class BilinearScaler final : public Scaler {
 public:
  static bool suits(Extent source, const cv::Mat& target) {
    // Far beyond this, the error of a centre in single precision could push a value out of its window.
    constexpr int widest = 1 << 16;
    return target.channels() == Channels && source.width <= widest &&
           target.cols * Channels >= least_blended &&
           RowStretcher<Channels>::can_stretch(source.width, target.cols);
  }

  BilinearScaler(Extent source, const cv::Mat& target)
      : stretcher_(source.width, target.cols),
        target_(target),
        last_source_(source.height - 1),
        step_(step_between(source.height, target.rows)),
        rows_(std::size_t{2} * stretcher_.size()) {}

  void take(const Band& band) override {
    // Null if the row is yet to come.
    const auto stretched = [&](int wanted) -> const std::int16_t* {
      const int y = std::clamp(wanted, 0, last_source_);
      if (y >= band.top + band.height) return nullptr;
      std::int16_t* row = y % 2 == 0 ? rows_.data() : &rows_[stretcher_.size()];
      if (std::exchange(held_[y % 2], y) != y) stretcher_.stretch(band.row(y - band.top), row);
      return row;
    };
    for (; next_ < target_.rows; ++next_) {
      const Between at(next_, step_);
      const std::int16_t* const upper = stretched(at.first);
      const std::int16_t* const lower = stretched(at.first + 1);
      if (lower == nullptr) return;
      blend_two_rows(upper, lower, at, target_.ptr(next_), target_.cols * Channels);
    }
  }

 private:
  RowStretcher<Channels> stretcher_;
  cv::Mat target_;
  int last_source_;
  double step_;
  int next_ = 0;
  // Neighbouring rows never share a place here, and each is stretched once.
  cv::AutoBuffer<std::int16_t, 2048> rows_;
  std::array<int, 2> held_{-1, -1};
};

}  // namespace
#endif

std::unique_ptr<Scaler> bilinear_scaler([[maybe_unused]] Extent source,
                                        [[maybe_unused]] const cv::Mat& target) {
#ifdef __AVX2__
  if (BilinearScaler<1>::suits(source, target)) return std::make_unique<BilinearScaler<1>>(source, target);
  if (BilinearScaler<3>::suits(source, target)) return std::make_unique<BilinearScaler<3>>(source, target);
#endif
  return nullptr;
}

}  // namespace millstream::detail
