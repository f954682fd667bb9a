#include "image/codecs/unfilter.hpp"

#include <cstring>

namespace millstream::detail {
namespace {

// Each pixel depends on the one to its left, so the vector runs across one pixel's channels. Lanes past
// the last channel hold the next pixels' bytes, and are never stored.
using Pixel = std::int16_t __attribute__((vector_size(16)));
using Bytes = std::uint8_t __attribute__((vector_size(16)));

Pixel load(const std::uint8_t* address) {
  using Halves = std::uint64_t __attribute__((vector_size(16)));
  std::uint64_t word = 0;
  static_assert(sizeof word <= unfilter_slack);
  std::memcpy(&word, address, sizeof word);
  const auto bytes = reinterpret_cast<Bytes>(Halves{word, 0});
  return reinterpret_cast<Pixel>(
      __builtin_shufflevector(bytes, Bytes{}, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23));
}

template <int Size>
void store(Pixel pixel, std::uint8_t* address) {
  const auto bytes = reinterpret_cast<Bytes>(pixel);
  const Bytes packed = __builtin_shufflevector(bytes, bytes, 0, 2, 4, 6, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
  std::memcpy(address, &packed, Size);
}

Pixel magnitude(Pixel x) { return x < 0 ? -x : x; }

/// Whichever neighbour is nearest to left + up - corner; ties go to left, then up.
Pixel paeth(Pixel left, Pixel up, Pixel corner) {
  const Pixel to_left = magnitude(up - corner);
  const Pixel to_up = magnitude(left - corner);
  const Pixel to_corner = magnitude(left - corner + (up - corner));
  const Pixel to_other = to_corner < to_up ? to_corner : to_up;
  const Pixel other = to_corner < to_up ? corner : up;
  return to_other < to_left ? other : left;
}

template <int Size, class Predict>
void restore(std::uint8_t* row, const std::uint8_t* above, std::size_t size, const Predict& predict) {
  Pixel left{};
  Pixel corner{};
  for (std::size_t i = 0; i < size; i += Size) {
    const Pixel up = load(above + i);
    left = (load(row + i) + predict(left, up, corner)) & 0xFF;
    store<Size>(left, row + i);
    corner = up;
  }
}

template <int Size>
bool unfilter(int filter, std::uint8_t* row, const std::uint8_t* above, std::size_t size) {
  switch (filter) {
    case 0:
      return true;
    case 1:
      restore<Size>(row, above, size, [](Pixel left, Pixel, Pixel) { return left; });
      return true;
    case 2:
      for (std::size_t i = 0; i < size; ++i) row[i] += above[i];
      return true;
    case 3:
      restore<Size>(row, above, size, [](Pixel left, Pixel up, Pixel) { return (left + up) >> 1; });
      return true;
    case 4:
      restore<Size>(row, above, size,
                    [](Pixel left, Pixel up, Pixel corner) { return paeth(left, up, corner); });
      return true;
    default:
      return false;
  }
}

}  // namespace

bool unfilter(int filter, std::uint8_t* row, const std::uint8_t* above, std::size_t size, int pixel_size) {
  switch (pixel_size) {
    case 1:
      return unfilter<1>(filter, row, above, size);
    case 2:
      return unfilter<2>(filter, row, above, size);
    case 3:
      return unfilter<3>(filter, row, above, size);
    default:
      return unfilter<4>(filter, row, above, size);
  }
}

}  // namespace millstream::detail
