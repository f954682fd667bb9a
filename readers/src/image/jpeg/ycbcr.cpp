#include "image/jpeg/ycbcr.hpp"

#include <array>

#include "image/jpeg/avx2.hpp"

namespace millstream::detail::jpeg {
namespace {

/// Sixteen pixels make three vectors of 16 bytes, and at each place those three have one byte of each
/// channel. This is the shuffle that takes a channel's bytes to their places, from the even pixels and then
/// the odd.
constexpr std::array<std::uint8_t, 16> places_of_channel(int channel) {
  std::array<std::uint8_t, 16> from{};
  for (int pixel = 0; pixel < 16; ++pixel) from[(3 * pixel + channel) % 16] = pixel / 2 + pixel % 2 * 8;
  return from;
}

constexpr std::array channel_places{places_of_channel(0), places_of_channel(1), places_of_channel(2)};
/// From its first byte it selects the places 0, 3, 6 and so on, and from its third 1, 4, 7.
constexpr std::array<std::uint8_t, 18> every_third{255, 0, 0, 255, 0, 0, 255, 0, 0,
                                                   255, 0, 0, 255, 0, 0, 255, 0, 0};

}  // namespace
}  // namespace millstream::detail::jpeg

HWY_BEFORE_NAMESPACE();
namespace millstream::detail::jpeg {
namespace {

using namespace avx2;

/// A value for each of 32 pixels.
struct EvenAndOdd {
  Shorts even;
  Shorts odd;
};

struct Channels {
  Shorts red;
  Shorts green;
  Shorts blue;
};

HWY_INLINE EvenAndOdd split(const std::uint8_t* samples) {
  const auto pairs = BitCast(Full256<std::uint16_t>(), LoadU(u8, samples));
  return {BitCast(i16, pairs) & Set(i16, 255), BitCast(i16, ShiftRight<8>(pairs))};
}

HWY_INLINE Shorts widened(const std::uint8_t* samples) {
  return PromoteTo(i16, LoadU(Full128<std::uint8_t>(), samples));
}

HWY_INLINE Shorts three_to_one(Shorts near, Shorts far) { return near * Set(i16, 3) + far; }

/// Divides by 2 to the power of `shift`, and takes away the 128 that stands for no colour.
template <int shift>
HWY_INLINE Shorts centred(Shorts sum, int rounding) {
  return ShiftRight<shift>(sum + Set(i16, static_cast<std::int16_t>(rounding - (128 << shift))));
}

/// The chroma of the 32 pixels from `x` on. libjpeg rounds halves up and down in turn.
template <bool across, bool down>
HWY_INLINE EvenAndOdd chroma_at(const ChromaRows& rows, std::size_t x, bool is_odd) {
  if constexpr (across && down) {
    const std::uint8_t* near = rows.near + x / 2;
    const std::uint8_t* far = rows.far + x / 2;
    const Shorts left = three_to_one(widened(near - 1), widened(far - 1));
    const Shorts middle = three_to_one(widened(near), widened(far));
    const Shorts right = three_to_one(widened(near + 1), widened(far + 1));
    return {centred<4>(three_to_one(middle, left), 8), centred<4>(three_to_one(middle, right), 7)};
  } else if constexpr (across) {
    const std::uint8_t* near = rows.near + x / 2;
    return {centred<2>(three_to_one(widened(near), widened(near - 1)), 1),
            centred<2>(three_to_one(widened(near), widened(near + 1)), 2)};
  } else if constexpr (down) {
    const EvenAndOdd near = split(rows.near + x);
    const EvenAndOdd far = split(rows.far + x);
    const int rounding = is_odd ? 2 : 1;
    return {centred<2>(three_to_one(near.even, far.even), rounding),
            centred<2>(three_to_one(near.odd, far.odd), rounding)};
  } else {
    const EvenAndOdd near = split(rows.near + x);
    return {centred<0>(near.even, 0), centred<0>(near.odd, 0)};
  }
}

HWY_INLINE Ints green_part(Shorts blue_and_red) {
  return ShiftRight<15>(weighted(blue_and_red, -11277, -23401) + Set(i32, 1 << 14));
}

/// JFIF's factors, 1.402, 0.34414, 0.71414 and 1.772, have 15 bits after the point here. For every input,
/// that rounds as libjpeg's 16 do.
HWY_INLINE Channels channels_of(Shorts luma, Shorts blue, Shorts red) {
  const Shorts green = ReorderDemote2To(i16, green_part(InterleaveLower(i16, blue, red)),
                                        green_part(InterleaveUpper(i16, blue, red)));
  return {luma + red + MulFixedPoint15(red, Set(i16, 13173)), luma + green,
          luma + blue + MulFixedPoint15(blue, Set(i16, 25297))};
}

HWY_INLINE Bytes placed(Shorts even, Shorts odd, int channel) {
  return TableLookupBytes(clamped_bytes(even, odd), LoadDup128(u8, channel_places[channel].data()));
}

HWY_INLINE Bytes in_turn(Bytes first, Bytes second, Bytes third) {
  return IfThenElse(MaskFromVec(LoadDup128(u8, every_third.data())), first,
                    IfThenElse(MaskFromVec(LoadDup128(u8, &every_third[2])), second, third));
}

template <bool across, bool down>
void convert_row(const YCbCrRow row, std::size_t width, std::uint8_t* rgb) {
  for (std::size_t x = 0; x < width; x += 32, rgb += 96) {
    const EvenAndOdd luma = split(row.luma + x);
    const EvenAndOdd cb = chroma_at<across, down>(row.blue, x, row.is_odd);
    const EvenAndOdd cr = chroma_at<across, down>(row.red, x, row.is_odd);
    const Channels even = channels_of(luma.even, cb.even, cr.even);
    const Channels odd = channels_of(luma.odd, cb.odd, cr.odd);
    const Bytes red = placed(even.red, odd.red, 0);
    const Bytes green = placed(even.green, odd.green, 1);
    const Bytes blue = placed(even.blue, odd.blue, 2);
    const Bytes first = in_turn(red, green, blue);
    const Bytes second = in_turn(green, blue, red);
    const Bytes third = in_turn(blue, red, green);
    StoreU(ConcatLowerLower(u8, second, first), u8, rgb);
    StoreU(ConcatUpperLower(u8, first, third), u8, rgb + 32);
    StoreU(ConcatUpperUpper(u8, third, second), u8, rgb + 64);
  }
}

}  // namespace
}  // namespace millstream::detail::jpeg
HWY_AFTER_NAMESPACE();

namespace millstream::detail::jpeg {

void convert_to_rgb(const YCbCrRow& row, Subsampling subsampling, std::size_t width, std::uint8_t* rgb) {
  if (subsampling.across && subsampling.down) return convert_row<true, true>(row, width, rgb);
  if (subsampling.across) return convert_row<true, false>(row, width, rgb);
  if (subsampling.down) return convert_row<false, true>(row, width, rgb);
  convert_row<false, false>(row, width, rgb);
}

}  // namespace millstream::detail::jpeg
