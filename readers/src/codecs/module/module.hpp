#pragma once

#include <string_view>

#include "codecs/raster.hpp"

// What the module "codecs" exports. Both throw an Error for a file that they cannot decode.
extern "C" {
void millstream_decode_tiff(std::string_view bytes, millstream::detail::Raster& raster);
void millstream_decode_webp(std::string_view bytes, millstream::detail::Raster& raster);
}
