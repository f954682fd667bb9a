#include <libdeflate.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <memory>
#include <opencv2/imgproc.hpp>

#include "image/codecs/codecs.hpp"
#include "image/codecs/png_chunk.hpp"
#include "image/codecs/raster.hpp"
#include "image/codecs/unfilter.hpp"
#include "image/colour/gray.hpp"
#include "image/mat.hpp"

namespace millstream::detail {
namespace {

std::optional<PngChunk> take_sound_chunk(std::string_view& file) {
  const auto chunk = PngChunk::take(file);
  return chunk && chunk->is_sound() ? chunk : std::nullopt;
}

struct PlainPng {
  std::int64_t width = 0;
  std::int64_t height = 0;
  int channels = 0;
  std::string stream;  // The IDAT chunks, joined.
};

std::optional<PlainPng> parse(std::string_view file) {
  if (!file.starts_with(png_signature)) return std::nullopt;
  file.remove_prefix(png_signature.size());
  const auto header = take_sound_chunk(file);
  if (!header || header->type != "IHDR" || header->data.size() != 13) return std::nullopt;

  // After the size come the bit depth, the colour type, and three methods that must all be 0.
  constexpr std::array channels_by_type{1, 0, 3, 0, 2, 0, 4};
  const auto type = static_cast<std::uint8_t>(header->data[9]);
  if (header->data[8] != 8 || type >= channels_by_type.size() || channels_by_type[type] == 0 ||
      header->data.find_first_not_of('\0', 10) != std::string_view::npos) {
    return std::nullopt;
  }

  PlainPng png{number_at(header->data, 0, 4, std::endian::big),
               number_at(header->data, 4, 4, std::endian::big), channels_by_type[type]};
  png.stream.reserve(file.size());
  auto chunk = take_sound_chunk(file);
  while (chunk && chunk->is_ancillary() && chunk->type != "tRNS") chunk = take_sound_chunk(file);
  if (!chunk || chunk->type != "IDAT") return std::nullopt;
  for (; chunk && chunk->type == "IDAT"; chunk = take_sound_chunk(file)) png.stream += chunk->data;
  while (chunk && chunk->is_ancillary()) chunk = take_sound_chunk(file);
  if (!chunk || chunk->type != "IEND") return std::nullopt;
  return png;
}

bool inflate(std::string_view stream, std::uint8_t* out, std::size_t size) {
  thread_local const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)>
      inflater(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  return inflater && libdeflate_zlib_decompress(inflater.get(), stream.data(), stream.size(), out, size,
                                                nullptr) == LIBDEFLATE_SUCCESS;
}

/// For pixels of two or four bytes, of which the last is alpha. Whole pixels are joined, which vectorises.
template <class Pixel>
bool all_opaque(const cv::Mat& stored) {
  auto common = static_cast<Pixel>(-1);
  for (int y = 0; y < stored.rows; ++y) {
    const std::uint8_t* row = stored.ptr(y);
    for (int x = 0; x < stored.cols; ++x) {
      Pixel pixel = 0;
      std::memcpy(&pixel, row + x * sizeof pixel, sizeof pixel);
      common &= pixel;
    }
  }
  return std::bit_cast<std::array<std::uint8_t, sizeof common>>(common).back() == 255;
}

bool has_transparency(const cv::Mat& stored) {
  return (stored.channels() == 2 && !all_opaque<std::uint16_t>(stored)) ||
         (stored.channels() == 4 && !all_opaque<std::uint32_t>(stored));
}

Raster as_raster(const cv::Mat& stored) {
  Raster raster(stored.cols, stored.rows);
  if (stored.channels() == 4) {
    stored.copyTo(raster.rgba);
  } else {
    constexpr std::array gray_to_each_and_alpha{0, 0, 0, 1, 0, 2, 1, 3};
    cv::mixChannels(&stored, 1, &raster.rgba, 1, gray_to_each_and_alpha.data(), 4);
  }
  return raster;
}

void convert(const cv::Mat& stored, Image& image) {
  cv::Mat target = as_mat(image);
  if (stored.channels() == image.channels()) {
    stored.copyTo(target);
  } else if (stored.channels() == 3) {
    convert_to_gray(stored, target);
  } else if (stored.channels() == 4) {
    cv::cvtColor(stored, target, image.color == Color::gray ? cv::COLOR_RGBA2GRAY : cv::COLOR_RGBA2RGB);
  } else {
    constexpr std::array first_to_each{0, 0, 0, 1, 0, 2};
    cv::mixChannels(&stored, 1, &target, 1, first_to_each.data(), image.channels());
  }
}

}  // namespace

std::optional<Image> decode_plain_png(std::string_view bytes, const DecodeOptions& options) {
  const auto png = parse(bytes);
  if (!png) return std::nullopt;
  const Extent extent = checked_extent(png->width, png->height);

  // Each row starts with the number of its filter. A row of zeros stands above the first.
  const std::size_t stride = 1 + png->width * png->channels;
  const std::size_t size = stride * png->height;
  if (size > best_deflate_ratio * png->stream.size()) return std::nullopt;
  // Unlike a vector, it is not cleared, and for a small picture lies on the stack, which is in the cache.
  cv::AutoBuffer<std::uint8_t, 32768> rows(stride + size + unfilter_slack);
  std::fill_n(rows.data(), stride, 0);
  std::fill_n(&rows[stride + size], unfilter_slack, 0);
  if (!inflate(png->stream, &rows[stride], size)) return std::nullopt;
  for (std::int64_t y = 1; y <= png->height; ++y) {
    std::uint8_t* row = &rows[y * stride + 1];
    if (!unfilter(row[-1], row, row - stride, stride - 1, png->channels)) return std::nullopt;
  }
  const cv::Mat stored(extent.height, extent.width, CV_8UC(png->channels), &rows[stride + 1], stride);
  if (has_transparency(stored)) return flattened(as_raster(stored), options);
  Image image = Image::blank(png->width, png->height, options.color);
  convert(stored, image);
  return image;
}

}  // namespace millstream::detail
