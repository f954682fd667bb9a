#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "millstream/readers/image.hpp"

namespace millstream::detail {

inline constexpr const char* ends_in_header = "the file ends inside its header";
inline constexpr const char* ends_in_pixels = "the file ends inside its pixel data";

Image decode_jpeg(std::string_view bytes, Color color);

/// The fast path, for sound 8-bit files with no palette and no interlacing. It declines all others,
/// and leaves it to `decode_png` to read them or to say what is wrong.
std::optional<Image> decode_plain_png(std::string_view bytes, Color color);
Image decode_png(std::string_view bytes, Color color);
std::string encode_png(const Image& image);

}  // namespace millstream::detail
