#pragma once

#include <cstdint>
#include <string_view>

namespace millstream::detail {

enum class ImageFormat : std::uint8_t { jpeg, png, bmp, tiff, webp, gif, netpbm, refused, unknown };

struct Recognized {
  ImageFormat format = ImageFormat::unknown;
  /// Of a format that is refused.
  const char* name = "";
};

/// `recognize_image` looks no further than this.
inline constexpr std::size_t longest_signature = 18;

Recognized recognize_image(std::string_view bytes);

}  // namespace millstream::detail
