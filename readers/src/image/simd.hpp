#pragma once

#include <immintrin.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "millstream/pipeline/dtype.hpp"

#ifndef __AVX__
// These vectors never cross the library's boundary, so it does not matter how they are passed.
#pragma GCC diagnostic ignored "-Wpsabi"
#endif

// The vectors on which the image kernels are written. They have eight lanes on every processor, and each lane
// rounds as a plain number does. Only what the compiler's operators cannot say needs AVX2's own names.
namespace millstream::detail::simd {

inline constexpr int lanes = 8;

using Bytes = std::uint8_t __attribute__((vector_size(32)));
using Ints = std::int32_t __attribute__((vector_size(32)));
using Floats = float __attribute__((vector_size(32)));

/// Red, green and blue of eight pixels.
using Pixels = std::array<Ints, 3>;

template <class Vector>
Vector load(const void* address) {
  Vector vector;
  std::memcpy(&vector, address, sizeof vector);
  return vector;
}

template <class Vector>
void store(void* address, Vector vector) {
  std::memcpy(address, &vector, sizeof vector);
}

inline Floats as_floats(Ints values) { return __builtin_convertvector(values, Floats); }
inline Ints truncated(Floats values) { return __builtin_convertvector(values, Ints); }
inline Ints least(Ints a, Ints b) { return a < b ? a : b; }
inline Ints most(Ints a, Ints b) { return a > b ? a : b; }

// Moving values between the two halves of a vector is slow, so most of what follows treats each by itself.

#ifdef __AVX2__

/// Sixteen bytes from each address.
inline Bytes load_halves(const void* low, const void* high) {
  return Bytes(_mm256_loadu2_m128i(static_cast<const __m128i*>(high), static_cast<const __m128i*>(low)));
}

/// Each byte of `places` picks one from the same half, or zero if its top bit is set.
inline Bytes picked(Bytes bytes, Bytes places) {
  return Bytes(_mm256_shuffle_epi8(__m256i(bytes), __m256i(places)));
}

/// Clamps to 0 to 255. Each half has the four values of that half of `a`, then those of `b`, and so on.
inline Bytes narrowed(Ints a, Ints b, Ints c, Ints d) {
  return Bytes(_mm256_packus_epi16(_mm256_packs_epi32(__m256i(a), __m256i(b)),
                                   _mm256_packs_epi32(__m256i(c), __m256i(d))));
}

/// Halves go to the even neighbour.
inline Ints rounded(Floats values) { return Ints(_mm256_cvtps_epi32(values)); }

#else

inline Bytes load_halves(const void* low, const void* high) {
  using Half = std::array<std::uint8_t, 16>;
  return std::bit_cast<Bytes>(std::array{load<Half>(low), load<Half>(high)});
}

inline Bytes picked(Bytes bytes, Bytes places) {
  Bytes result{};
  for (int i = 0; i < 32; ++i) result[i] = places[i] < 128 ? bytes[i / 16 * 16 + places[i] % 16] : 0;
  return result;
}

inline Bytes narrowed(Ints a, Ints b, Ints c, Ints d) {
  const std::array parts{a, b, c, d};
  Bytes result{};
  for (int i = 0; i < 32; ++i) result[i] = std::clamp(+parts[i / 4 % 4][i / 16 * 4 + i % 4], 0, 255);
  return result;
}

inline Ints rounded(Floats values) {
  Ints result{};
  for (int i = 0; i < lanes; ++i) result[i] = static_cast<int>(std::lrint(values[i]));
  return result;
}

#endif

/// Each lane gets the byte at its place in its half.
inline Ints widened(Bytes bytes, Ints places) { return Ints(picked(bytes, Bytes(places | ~0xFF))); }

/// The values that `narrowed` takes as its argument number `part`.
inline Ints quarter(Bytes bytes, int part) { return widened(bytes, Ints{0, 1, 2, 3, 0, 1, 2, 3} + 4 * part); }

/// In each half, exchanges the rows and the columns of four by four lanes.
template <class Vector>
std::array<Vector, 4> transposed(Vector a, Vector b, Vector c, Vector d) {
  const auto low = [](Vector x, Vector y) { return __builtin_shufflevector(x, y, 0, 8, 1, 9, 4, 12, 5, 13); };
  const auto high = [](Vector x, Vector y) {
    return __builtin_shufflevector(x, y, 2, 10, 3, 11, 6, 14, 7, 15);
  };
  return {low(low(a, c), low(b, d)), high(low(a, c), low(b, d)), low(high(a, c), high(b, d)),
          high(high(a, c), high(b, d))};
}

/// Eight bytes.
inline Ints load_levels(const std::uint8_t* levels) {
  using Words = std::uint64_t __attribute__((vector_size(32)));
  return widened(Bytes(Words{} + load<std::uint64_t>(levels)), Ints{0, 1, 2, 3, 4, 5, 6, 7});
}

/// One channel of eight RGB pixels. The upper half is loaded so that it ends with the last of them.
inline Ints load_channel(const std::uint8_t* pixels, int channel) {
  return widened(load_halves(pixels, pixels + 8), Ints{0, 3, 6, 9, 4, 7, 10, 13} + channel);
}

inline Pixels load_pixels(const std::uint8_t* pixels) {
  return {load_channel(pixels, 0), load_channel(pixels, 1), load_channel(pixels, 2)};
}

/// Stores the first twelve bytes of each half.
inline void store_twelves(std::uint8_t* target, Bytes bytes) {
  const auto words = Ints(bytes);
  const Ints joined = __builtin_shufflevector(words, words, 0, 1, 2, 4, 5, 6, 6, 6);
  store(target, __builtin_shufflevector(joined, joined, 0, 1, 2, 3));
  store(target + 16, __builtin_shufflevector(joined, joined, 4, 5));
}

/// Clamps to 0 to 255, and stores eight grey pixels.
inline void store_pixels(std::uint8_t* target, const std::array<Ints, 1>& gray) {
  const auto words = Ints(narrowed(gray[0], gray[0], gray[0], gray[0]));
  store(target, __builtin_shufflevector(words, words, 0, 4));
}

/// Clamps to 0 to 255, and stores eight RGB pixels.
inline void store_pixels(std::uint8_t* target, const Pixels& rgb) {
  constexpr Bytes interleaving{0, 4, 8, 1, 5, 9, 2, 6, 10, 3, 7, 11, 0, 0, 0, 0,
                               0, 4, 8, 1, 5, 9, 2, 6, 10, 3, 7, 11, 0, 0, 0, 0};
  store_twelves(target, picked(narrowed(rgb[0], rgb[1], rgb[2], rgb[2]), interleaving));
}

/// Eight values of float, Float16 or BFloat16.
template <class E>
Floats load_floats(const E* values) {
  if constexpr (std::same_as<E, BFloat16>) {
    constexpr Bytes upper_halves{128, 128, 0, 1, 128, 128, 2,  3,  128, 128, 4,  5,  128, 128, 6,  7,
                                 128, 128, 8, 9, 128, 128, 10, 11, 128, 128, 12, 13, 128, 128, 14, 15};
    return Floats(picked(load_halves(values, values), upper_halves));
#ifdef __F16C__
  } else if constexpr (std::same_as<E, Float16>) {
    return _mm256_cvtph_ps(load<__m128i>(values));
#endif
  } else {
    Floats result{};
    for (int i = 0; i < lanes; ++i) result[i] = static_cast<float>(values[i]);
    return result;
  }
}

/// The bytes of eight values of E, each rounded as E's constructor does it.
template <class E>
auto rounded_to(Floats values) {
  if constexpr (std::same_as<E, float>) {
    return values;
  } else if constexpr (std::same_as<E, BFloat16>) {
    using Words = std::uint32_t __attribute__((vector_size(32)));
    const auto whole = Words(values);
    const Ints is_nan = (Ints(values) & 0x7FFF'FFFF) > 0x7F80'0000;
    const Words nearest = is_nan != 0 ? whole | 1U << 22U : whole + 0x7FFF + (whole >> 16U & 1U);
    constexpr Bytes upper_halves{2, 3, 6, 7, 10, 11, 14, 15, 0, 0, 0, 0, 0, 0, 0, 0,
                                 2, 3, 6, 7, 10, 11, 14, 15, 0, 0, 0, 0, 0, 0, 0, 0};
    const auto pairs = Ints(picked(Bytes(nearest), upper_halves));
    return __builtin_shufflevector(pairs, pairs, 0, 1, 4, 5);
  } else {
#ifdef __F16C__
    return _mm256_cvtps_ph(values, _MM_FROUND_TO_NEAREST_INT);
#else
    std::array<E, lanes> result;
    for (int i = 0; i < lanes; ++i) result[i] = E(values[i]);
    return result;
#endif
  }
}

}  // namespace millstream::detail::simd
