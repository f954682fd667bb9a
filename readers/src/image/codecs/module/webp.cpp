#include <webp/decode.h>

#include <cerrno>
#include <new>

#include "image/codecs/faults.hpp"
#include "image/codecs/module.hpp"
#include "image/codecs/numbers.hpp"

namespace millstream::detail {
namespace {

void check_webp(VP8StatusCode status, const char* part) {
  // libwebp 1.6 also gives this status for some kinds of damage.
  if (status == VP8_STATUS_OUT_OF_MEMORY && errno == ENOMEM) throw std::bad_alloc();
  if (status != VP8_STATUS_OK)
    throw Error(fmt::format("the WebP cannot be decoded: its {} is damaged", part));
}

Raster decode_webp(std::string_view bytes) {
  if (std::size_t{number_at(bytes, 4, 4, std::endian::little)} + 8 > bytes.size())
    throw Error(ends_in_pixels);
  const auto* data = reinterpret_cast<const std::uint8_t*>(bytes.data());
  WebPDecoderConfig config;
  if (WebPInitDecoderConfig(&config) == 0)
    throw Error("libwebp is not the version that Millstream was built with");
  errno = 0;
  check_webp(WebPGetFeatures(data, bytes.size(), &config.input), "header");
  if (config.input.has_animation != 0) throw unsupported("animated WebP files");

  Raster raster(config.input.width, config.input.height);
  config.output.colorspace = MODE_RGBA;
  config.output.is_external_memory = 1;
  config.output.u.RGBA = {raster.rgba.data, 4 * raster.rgba.cols, 4 * raster.rgba.total()};
  check_webp(WebPDecode(data, bytes.size(), &config), "pixel data");
  return raster;
}

}  // namespace
}  // namespace millstream::detail

void millstream_decode_webp(std::string_view bytes, millstream::detail::Raster& raster) {
  raster = millstream::detail::decode_webp(bytes);
}
