#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "image/bands.hpp"
#include "image/codecs/faults.hpp"
#include "image/jpeg/part.hpp"
#include "millstream/readers/decode_image.hpp"

namespace millstream::detail {

struct Raster;

/// Turns the picture upright, which the other decoders leave to their caller.
Image decode_jpeg(std::string_view bytes, const DecodeOptions& options);
/// Asks for the plan for the upright size, and decodes only the region and the scale that it needs. Those
/// pixels go to `sink`, upright, as they are decoded.
void decode_jpeg(std::string_view bytes, const DecodeOptions& options,
                 const std::function<Plan(Extent)>& plan_for, BandSink& sink);

/// The fast path leaves to libjpeg whatever it doubts.
enum class JpegPath : std::uint8_t { fast, libjpeg };

struct JpegPixels {
  Image image;
  /// How many of the rows were not left to libjpeg.
  int fast_rows = 0;
};

/// Decodes any part of the stored picture by either path, so that one can be judged against the other.
JpegPixels decode_jpeg_part(std::string_view bytes, const std::function<jpeg::Part(Extent)>& part_for,
                            JpegPath path);

/// No deflate stream holds more than this many bytes for each of its own.
inline constexpr std::size_t best_deflate_ratio = 1032;

/// The fast path, for sound 8-bit files with no palette, colour key or interlacing. It declines all others,
/// and leaves it to `decode_png` to read them or to say what is wrong.
std::optional<Image> decode_plain_png(std::string_view bytes, const DecodeOptions& options);
Image decode_png(std::string_view file, const DecodeOptions& options);

Raster decode_bmp(std::string_view bytes);

/// Lays the picture over its background, or drops its alpha.
Image flattened(Raster raster, const DecodeOptions& options);

}  // namespace millstream::detail
