#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "millstream/pipeline/columns.hpp"

namespace millstream {

enum class Color : std::uint8_t { gray, rgb };

using Rgb = std::array<std::uint8_t, 3>;

/// 8-bit pixels, row by row from the top, with each pixel's channels together.
struct Image {
  /// Nothing larger is decoded or made.
  static constexpr std::int64_t most_pixels = std::int64_t{1} << 28U;

  /// A black image. Throws an Error if it would have no pixels or too many.
  static Image blank(std::int64_t width, std::int64_t height, Color color);

  int channels() const { return color == Color::gray ? 1 : 3; }
  std::size_t bytes() const { return pixels.size(); }
  bool operator==(const Image&) const = default;

  int width = 0;
  int height = 0;
  Color color = Color::gray;
  std::vector<std::uint8_t> pixels;
};

inline auto fields(Image& image) { return std::tie(image.width, image.height, image.color, image.pixels); }

/// In a batch, images are the uint8 column "image", [rows, height, width, channels].
inline void columns(const Image& image, Columns& out, std::string_view name = "image") {
  out.dense(name, image.pixels, {image.height, image.width, image.channels()});
}

/// Grey is 0.299 R + 0.587 G + 0.114 B, rounded.
Image converted(Image image, Color color);

/// The contents of a PNG file.
std::string encode_png(const Image& image);
void save_png(const std::filesystem::path& path, const Image& image);

}  // namespace millstream
