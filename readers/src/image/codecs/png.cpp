#include <spng.h>

#include <cstdlib>
#include <memory>
#include <new>
#include <utility>

#include "image/codecs/codecs.hpp"
#include "image/codecs/png_chunk.hpp"
#include "image/codecs/raster.hpp"
#include "image/mat.hpp"

namespace millstream::detail {
namespace {

auto make_context(int flags) {
  std::unique_ptr<spng_ctx, decltype(&spng_ctx_free)> context(spng_ctx_new(flags), spng_ctx_free);
  if (!context) throw std::bad_alloc();
  return context;
}

void check_read(int status, const char* if_truncated) {
  if (status == SPNG_EMEM) throw std::bad_alloc();
  if (status == SPNG_IO_EOF) throw Error(if_truncated);
  if (status != 0) throw Error(std::string("the PNG cannot be decoded: ") + spng_strerror(status));
}

void check_write(int status) {
  if (status != 0) throw Error(std::string("the PNG cannot be encoded: ") + spng_strerror(status));
}

/// Makes up for two habits of libspng. It stops at the last pixel, before the checksums that would show
/// damage near there. And it unpacks all text and profiles ahead of the pixels, of any size, and refuses
/// some.
std::string checked_and_stripped(std::string_view file) {
  std::string kept(file.substr(0, png_signature.size()));
  kept.reserve(file.size());
  file.remove_prefix(kept.size());
  bool in_header = true;
  for (auto chunk = PngChunk::take(file); chunk; chunk = PngChunk::take(file)) {
    const bool holds_pixels = chunk->type == "IDAT";
    const bool holds_alpha = chunk->type == "tRNS";
    if ((holds_pixels || holds_alpha) && !chunk->is_sound()) check_read(SPNG_ECHUNK_CRC, ends_in_pixels);
    in_header = in_header && !holds_pixels;
    if (!in_header || holds_alpha || !chunk->is_ancillary()) kept += chunk->whole;
    if (chunk->type == "IEND") break;
  }
  kept += file;
  return kept;
}

}  // namespace

Image decode_png(std::string_view file, const DecodeOptions& options) {
  const std::string bytes = checked_and_stripped(file);
  const auto context = make_context(0);
  spng_ihdr header{};
  check_read(spng_set_png_buffer(context.get(), bytes.data(), bytes.size()), ends_in_header);
  check_read(spng_get_ihdr(context.get(), &header), ends_in_header);
  // A few bytes that claim a huge picture must not cost its memory.
  checked_extent(header.width, header.height);
  if (std::size_t{header.width} * header.height * header.bit_depth / 8 > best_deflate_ratio * bytes.size())
    throw Error(ends_in_pixels);

  spng_trns transparency{};
  const int status = spng_get_trns(context.get(), &transparency);
  if (status != SPNG_ECHUNKAVAIL) check_read(status, ends_in_header);
  if (status == 0 || header.color_type == SPNG_COLOR_TYPE_GRAYSCALE_ALPHA ||
      header.color_type == SPNG_COLOR_TYPE_TRUECOLOR_ALPHA) {
    Raster raster(header.width, header.height);
    check_read(spng_decode_image(context.get(), raster.rgba.data, 4 * raster.rgba.total(), SPNG_FMT_RGBA8,
                                 SPNG_DECODE_TRNS),
               ends_in_pixels);
    return flattened(std::move(raster), options);
  }
  Image image = Image::blank(header.width, header.height, Color::rgb);
  check_read(spng_decode_image(context.get(), image.pixels.data(), image.bytes(), SPNG_FMT_RGB8, 0),
             ends_in_pixels);
  return converted(std::move(image), options.color);
}

}  // namespace millstream::detail

std::string millstream::encode_png(const Image& image) {
  using namespace detail;
  check_image(image);
  const auto context = make_context(SPNG_CTX_ENCODER);
  spng_ihdr header{.width = static_cast<std::uint32_t>(image.width),
                   .height = static_cast<std::uint32_t>(image.height),
                   .bit_depth = 8,
                   .color_type = static_cast<std::uint8_t>(
                       image.color == Color::gray ? SPNG_COLOR_TYPE_GRAYSCALE : SPNG_COLOR_TYPE_TRUECOLOR)};
  check_write(spng_set_option(context.get(), SPNG_ENCODE_TO_BUFFER, 1));
  check_write(spng_set_ihdr(context.get(), &header));
  check_write(spng_encode_image(context.get(), image.pixels.data(), image.bytes(), SPNG_FMT_PNG,
                                SPNG_ENCODE_FINALIZE));

  std::size_t size = 0;
  int status = 0;
  const std::unique_ptr<void, decltype(&std::free)> file(spng_get_png_buffer(context.get(), &size, &status),
                                                         std::free);
  check_write(status);
  return {static_cast<const char*>(file.get()), size};
}
