#pragma once

// Highway, held to AVX2 whatever processor the build is for. Code between HWY_BEFORE_NAMESPACE and
// HWY_AFTER_NAMESPACE is compiled for AVX2, and may be called only where the processor has it. These macros
// must not reach other files, so each file that includes this one is compiled apart.
#define HWY_BASELINE_TARGETS HWY_AVX2
#define HWY_COMPILE_ONLY_STATIC
#define HWY_DISABLE_PCLMUL_AES
#include <hwy/highway.h>

#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace millstream::detail::avx2 {

using namespace hwy::HWY_NAMESPACE;

inline constexpr Full256<std::uint8_t> u8;
inline constexpr Full256<std::int16_t> i16;
inline constexpr Full256<std::int32_t> i32;

using Bytes = Vec256<std::uint8_t>;
using Shorts = Vec256<std::int16_t>;
using Ints = Vec256<std::int32_t>;

/// Multiplies lane by lane, and adds each pair of neighbouring products.
HWY_INLINE Ints pair_sums(Shorts a, Shorts b) {
  Ints odd = Zero(i32);
  const Ints even = ReorderWidenMulAccumulate(i32, a, b, Zero(i32), odd);
  return RearrangeToOddPlusEven(even, odd);
}

/// Multiplies the even lanes by `first` and the odd ones by `second`, and adds each pair.
HWY_INLINE Ints weighted(Shorts pairs, int first, int second) {
  return pair_sums(pairs, BitCast(i16, Set(i32, second * 0x10000 + static_cast<std::uint16_t>(first))));
}

// Highway 1.0 has the next three only with a shuffle across the two halves of the vector, which is slow.

/// In each half, that of `a` and then that of `b`, clamped to bytes.
HWY_INLINE Bytes clamped_bytes(Shorts a, Shorts b) { return {_mm256_packus_epi16(a.raw, b.raw)}; }

/// In each half, the even pairs of `a` and then those of `b`.
HWY_INLINE Shorts even_pairs(Shorts a, Shorts b) {
  return {
      _mm256_castps_si256(_mm256_shuffle_ps(_mm256_castsi256_ps(a.raw), _mm256_castsi256_ps(b.raw), 0x88))};
}

/// In each half, the odd pairs of `a` and then those of `b`.
HWY_INLINE Shorts odd_pairs(Shorts a, Shorts b) {
  return {
      _mm256_castps_si256(_mm256_shuffle_ps(_mm256_castsi256_ps(a.raw), _mm256_castsi256_ps(b.raw), 0xDD))};
}

}  // namespace millstream::detail::avx2
HWY_AFTER_NAMESPACE();
