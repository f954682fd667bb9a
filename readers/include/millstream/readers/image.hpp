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

/// The channels of an `Image`: one for `gray`, or three for `rgb`, with red first.
enum class Color : std::uint8_t { gray, rgb };

/// A colour as its red, green and blue levels, each from 0 to 255.
using Rgb = std::array<std::uint8_t, 3>;

/// A decoded picture with 8 bits for each channel. It owns its pixels, so a copy is deep.
struct Image {
  /// The most pixels that an image may have. No larger image is decoded or made.
  static constexpr std::int64_t most_pixels = std::int64_t{1} << 28U;

  /// Makes a black image. Throws an `Error` if it would have no pixels or more than `most_pixels`.
  static Image blank(std::int64_t width, std::int64_t height, Color color);

  /// 1 for a grey image, and 3 for an RGB image.
  int channels() const { return color == Color::gray ? 1 : 3; }
  /// The size of the pixels in bytes.
  std::size_t bytes() const { return pixels.size(); }
  bool operator==(const Image&) const = default;

  int width = 0;
  int height = 0;
  Color color = Color::gray;
  /// Exactly `height * width * channels()` values, row by row from the top, with each pixel's channels
  /// together.
  std::vector<std::uint8_t> pixels;
};

/// Lists the members of an `Image`, so that the memory limit can count it and a disk cache can store it.
inline auto fields(Image& image) { return std::tie(image.width, image.height, image.color, image.pixels); }

/// Adds an `Image` to a batch as a uint8 column of [rows, height, width, channels]. All the images of a batch
/// must have the same size.
inline void columns(const Image& image, Columns& out, std::string_view name = "image") {
  out.dense(name, image.pixels, {image.height, image.width, image.channels()});
}

/// Converts an image to grey or to RGB. Grey is 0.299 R + 0.587 G + 0.114 B, rounded.
Image converted(Image image, Color color);

/// Encodes an image as the contents of a PNG file.
std::string encode_png(const Image& image);

/// Writes an image to a local PNG file, and replaces any file of that name.
void save_png(const std::filesystem::path& path, const Image& image);

}  // namespace millstream
