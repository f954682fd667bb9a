// The PNG fast path may decline any file. What it accepts, libspng must accept too, with the same pixels.

#include <zlib.h>

#include "harness.hpp"
#include "image/codecs/codecs.hpp"

namespace {

std::string big_endian(std::size_t value) {
  return {static_cast<char>(value >> 24U), static_cast<char>(value >> 16U), static_cast<char>(value >> 8U),
          static_cast<char>(value)};
}

std::string chunk(std::string_view body) {
  return big_endian(body.size() - 4).append(body) +
         big_endian(crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
}

/// Few mutations would get past the chunks' checksums.
std::string with_checksums(std::string_view file) {
  std::string mended(file.substr(0, 8));
  file.remove_prefix(mended.size());
  while (file.size() >= 12) {
    std::size_t length = 0;
    for (const unsigned char byte : file.substr(0, 4)) length = length << 8U | byte;
    if (length > file.size() - 12) break;
    mended += chunk(file.substr(4, 4 + length));
    file.remove_prefix(12 + length);
  }
  return mended.append(file);
}

/// Nor past the compression, to the filters. Here the input is a width, a colour type and the rows.
std::string around_rows(std::string_view input) {
  if (input.size() < 2) return {};
  const std::size_t width = 1 + static_cast<std::uint8_t>(input[0]) % 40;
  const std::size_t channels = 1 + static_cast<std::uint8_t>(input[1]) % 4;
  const std::size_t stride = 1 + width * channels;
  const std::size_t height = (input.size() - 2) / stride;
  const std::string_view rows = input.substr(2, height * stride);

  uLongf size = compressBound(rows.size());
  std::string stream(size, '\0');
  compress2(reinterpret_cast<Bytef*>(stream.data()), &size, reinterpret_cast<const Bytef*>(rows.data()),
            rows.size(), Z_NO_COMPRESSION);
  const std::string format{8, "\0\4\2\6"[channels - 1], 0, 0, 0};
  return "\x89PNG\r\n\x1A\n" + chunk("IHDR" + big_endian(width) + big_endian(height) + format) +
         chunk("IDAT" + stream.substr(0, size)) + chunk("IEND");
}

void compare_decoders(std::string_view file) {
  for (const auto color : {ms::Color::gray, ms::Color::rgb}) {
    const auto fast = unless_refused([&] { return ms::detail::decode_plain_png(file, {color}); });
    if (!fast || !*fast) return;
    expect(**fast == ms::detail::decode_png(file, {color}), "both decoders give the same pixels");
  }
}

}  // namespace

extern "C" int fuzz_png(const std::uint8_t* data, std::size_t size) {
  const std::string_view input = as_text(data, size);
  compare_decoders(input);
  compare_decoders(with_checksums(input));
  compare_decoders(around_rows(input));
  return 0;
}
