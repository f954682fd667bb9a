#pragma once

#include <string_view>

#include "image/codecs/raster.hpp"

// What the module "codecs" exports. Each throws an Error for a file that it cannot decode.
extern "C" {
void millstream_decode_gif(std::string_view bytes, millstream::detail::Raster& raster);
void millstream_decode_netpbm(std::string_view bytes, millstream::detail::Raster& raster);
void millstream_decode_tiff(std::string_view bytes, millstream::detail::Raster& raster);
void millstream_decode_webp(std::string_view bytes, millstream::detail::Raster& raster);
}
