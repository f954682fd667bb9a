// A BMP file is refused, or gives pictures of one size in grey and in colour.

#include "harness.hpp"
#include "millstream/readers/decode_image.hpp"

namespace {

/// Run lengths let a short file be a picture of gigabytes, which the fuzzer would take for a fault.
std::string with_small_sides(std::string file) {
  if (file.size() < 26) return file;
  const bool is_top_down = file[25] == '\xff';
  file.replace(19, 3, 3, '\0');
  file.replace(23, 3, 3, is_top_down ? '\xff' : '\0');
  if (file[14] == 12) file[20] = file[22];  // The oldest header has sides of 16 bits.
  return file;
}

}  // namespace

extern "C" int fuzz_bmp(const std::uint8_t* data, std::size_t size) {
  const std::string file = with_small_sides("BM" + std::string(as_text(data, size)));
  const auto rgb = unless_refused([&] { return ms::decoded(file, {.color = ms::Color::rgb}); });
  if (!rgb) return 0;
  const ms::Image gray = ms::decoded(file, {.color = ms::Color::gray});
  expect(gray.width == rgb->width && gray.height == rgb->height, "both pictures have one size");
  expect(3 * gray.pixels.size() == rgb->pixels.size(), "and all their pixels");
  return 0;
}
