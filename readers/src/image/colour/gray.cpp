#include "image/colour/gray.hpp"

#include <immintrin.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <opencv2/imgproc.hpp>

namespace millstream::detail {
#ifdef __AVX2__
namespace {

constexpr int gray_run = 16;

/// Each half of the result holds four pixels, from 16 bytes of which the upper half's end with the last
/// pixel.
__m256i eight_grays(const std::uint8_t* rgb) {
  const __m256i bytes =
      _mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(rgb + 8), reinterpret_cast<const __m128i*>(rgb));
  // A channel and the next each widen to 16 bits: an index with its top bit set gives zero.
  const auto weighted = [&bytes](int channel, int weight, int next_weight) {
    const auto at = [channel](unsigned red) {
      return static_cast<int>(0x8001'8000U + (red + channel) * 0x1'0001U);
    };
    const __m256i picks = _mm256_setr_epi32(at(0), at(3), at(6), at(9), at(4), at(7), at(10), at(13));
    return _mm256_madd_epi16(_mm256_shuffle_epi8(bytes, picks),
                             _mm256_set1_epi32(weight + next_weight * 0x1'0000));
  };
  // The weights are OpenCV's, in parts of 2^15.
  using Sums = std::int32_t __attribute__((vector_size(32)));
  const Sums sums =
      reinterpret_cast<Sums>(weighted(0, 9798, 19235)) + reinterpret_cast<Sums>(weighted(1, 0, 3735));
  return reinterpret_cast<__m256i>((sums + (1 << 14)) >> 15);
}

void convert_row(const std::uint8_t* rgb, std::uint8_t* gray, int width) {
  for (int next = 0; next < width; next += gray_run) {
    const std::ptrdiff_t x = std::min(next, width - gray_run);  // The last run overlaps the one before.
    const __m256i words = _mm256_packs_epi32(eight_grays(rgb + 3 * x), eight_grays(rgb + 3 * x + 24));
    const __m128i bytes = _mm_packus_epi16(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1));
    _mm_storeu_si128(reinterpret_cast<__m128i*>(gray + x), _mm_shuffle_epi32(bytes, 0b11'01'10'00));
  }
}

}  // namespace
#endif

void convert_to_gray(const cv::Mat& rgb, cv::Mat& gray) {
#ifdef __AVX2__
  if (rgb.cols >= gray_run) {
    for (int y = 0; y < rgb.rows; ++y) convert_row(rgb.ptr(y), gray.ptr(y), rgb.cols);
    return;
  }
#endif
  cv::cvtColor(rgb, gray, cv::COLOR_RGB2GRAY);
}

}  // namespace millstream::detail
