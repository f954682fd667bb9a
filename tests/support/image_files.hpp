#pragma once

#include <tiffio.h>
#include <zlib.h>

#include <algorithm>
#include <cstdio>
#include <map>
#include <string>
#include <vector>

// jpeglib.h needs <cstdio> before it.
#include <jpeglib.h>

#include "millstream/readers/resize.hpp"
#include "support/images.hpp"
#include "support/support.hpp"

inline std::string little_endian(std::uint64_t value, int size = 4) {
  std::string bytes;
  for (int i = 0; i < size; ++i, value >>= 8U) bytes += static_cast<char>(value);
  return bytes;
}

inline std::string big_endian(std::size_t value) {
  return {static_cast<char>(value >> 24U), static_cast<char>(value >> 16U), static_cast<char>(value >> 8U),
          static_cast<char>(value)};
}

inline std::string png_chunk(const std::string& body) {
  return big_endian(body.size() - 4) + body +
         big_endian(crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
}

/// A PNG of the given filtered rows, which are split over two IDAT chunks that follow `chunks`.
inline std::string make_png(std::size_t width, std::size_t height, char color_type, const std::string& rows,
                            const std::string& chunks = "", char depth = 8) {
  uLongf size = compressBound(rows.size());
  std::string stream(size, '\0');
  compress(reinterpret_cast<Bytef*>(stream.data()), &size, reinterpret_cast<const Bytef*>(rows.data()),
           rows.size());
  stream.resize(size);
  return "\x89PNG\r\n\x1A\n" +
         png_chunk("IHDR" + big_endian(width) + big_endian(height) +
                   std::string{depth, color_type, 0, 0, 0}) +
         chunks + png_chunk("IDAT" + stream.substr(0, 3)) + png_chunk("IDAT" + stream.substr(3)) +
         png_chunk("IEND");
}

struct JpegKind {
  int across = 2;  // Luma samples for each of chroma.
  int down = 2;
  ms::Color color = ms::Color::rgb;
  bool progressive = false;
  bool arithmetic = false;
  unsigned restart_interval = 0;
  /// JCS_CMYK or JCS_YCCK to store the same picture as inks.
  J_COLOR_SPACE inks = JCS_UNKNOWN;
  int quality = 75;
};

/// With as much black ink as each pixel allows.
inline std::vector<std::uint8_t> inverted_inks(const ms::Image& image) {
  std::vector<std::uint8_t> inks;
  for (std::size_t i = 0; i < image.bytes(); i += 3) {
    const int light = std::max<int>({image.pixels[i], image.pixels[i + 1], image.pixels[i + 2], 1});
    for (std::size_t channel = 0; channel < 3; ++channel)
      inks.push_back((image.pixels[i + channel] * 255 + light / 2) / light);
    inks.push_back(light);
  }
  return inks;
}

/// Of a picture whose details are about a dozen pixels wide.
inline std::string make_jpeg(int width, int height, const JpegKind& kind = {}) {
  ms::Image image = ms::resized(noise_image(width / 12, height / 12, kind.color), {width, height});
  jpeg_compress_struct info{};
  jpeg_error_mgr errors{};
  info.err = jpeg_std_error(&errors);
  jpeg_create_compress(&info);
  std::string file(2 * image.bytes() + 4096, '\0');
  auto* bytes = reinterpret_cast<unsigned char*>(file.data());
  unsigned long size = file.size();
  jpeg_mem_dest(&info, &bytes, &size);
  info.image_width = width;
  info.image_height = height;
  info.input_components = image.channels();
  info.in_color_space = kind.color == ms::Color::gray ? JCS_GRAYSCALE : JCS_RGB;
  if (kind.inks != JCS_UNKNOWN) {
    image.pixels = inverted_inks(image);
    info.input_components = 4;
    info.in_color_space = JCS_CMYK;
  }
  jpeg_set_defaults(&info);
  if (kind.inks != JCS_UNKNOWN) jpeg_set_colorspace(&info, kind.inks);
  jpeg_set_quality(&info, kind.quality, TRUE);
  info.comp_info[0].h_samp_factor = kind.across;
  info.comp_info[0].v_samp_factor = kind.down;
  info.arith_code = kind.arithmetic ? TRUE : FALSE;
  info.restart_interval = kind.restart_interval;
  if (kind.progressive) jpeg_simple_progression(&info);
  jpeg_start_compress(&info, TRUE);
  for (std::size_t y = 0; y < info.image_height; ++y) {
    JSAMPROW row = &image.pixels[y * width * info.input_components];
    jpeg_write_scanlines(&info, &row, 1);
  }
  jpeg_finish_compress(&info);
  jpeg_destroy_compress(&info);
  return file.substr(0, size);
}

/// A block with two tags, of which the second is the orientation.
inline std::string make_exif(char orientation, bool big = false) {
  using namespace std::string_literals;
  if (big)
    return "MM\0*\0\0\0\10\0\2\1\0\0\3\0\0\0\1\0\3\0\0\1\22\0\3\0\0\0\1\0"s + orientation +
           std::string(6, '\0');
  return "II*\0\10\0\0\0\2\0\0\1\3\0\1\0\0\0\3\0\0\0\22\1\3\0\1\0\0\0"s + orientation + std::string(7, '\0');
}

inline std::string with_app1(std::string jpeg, const std::string& block) {
  return jpeg.insert(2, std::string("\xFF\xE1") + big_endian(block.size() + 2).substr(2) + block);
}

inline std::string with_exif(const std::string& jpeg, const std::string& exif) {
  return with_app1(jpeg, std::string("Exif\0\0", 6) + exif);
}

struct BmpKind {
  int bits = 24;
  int method = 0;
  /// Masks or a palette.
  std::string table;
  /// The part of the table that counts as header.
  std::size_t header_size = 40;
};

inline std::string make_bmp(int width, int height, const std::string& data, const BmpKind& kind = {}) {
  const std::size_t start = 54 + kind.table.size();
  return std::string("BM") + little_endian(start + data.size(), 8) + little_endian(start) +
         little_endian(kind.header_size) + little_endian(width) + little_endian(height) +
         little_endian(1, 2) + little_endian(kind.bits, 2) + little_endian(kind.method, 24) + kind.table +
         data;
}

struct TiffKind {
  int samples = 3;
  int bits = 8;
  int photometric = PHOTOMETRIC_RGB;
  /// What the last sample is, if the file says.
  std::vector<std::uint16_t> extra;
  int compression = COMPRESSION_NONE;
  int orientation = 1;
  /// One tile of this side holds the data, instead of one strip.
  int tile = 0;
  /// With b for big-endian, and 8 for BigTIFF.
  const char* mode = "w";
  int sample_format = SAMPLEFORMAT_UINT;
};

inline std::string make_tiff(int width, int height, std::string data, const TiffKind& kind = {}) {
  const Folder folder;
  TIFF* tiff = TIFFOpen((folder / "a.tif").c_str(), kind.mode);
  for (const auto& [tag, value] : std::map<ttag_t, int>{{TIFFTAG_IMAGEWIDTH, width},
                                                        {TIFFTAG_IMAGELENGTH, height},
                                                        {TIFFTAG_SAMPLESPERPIXEL, kind.samples},
                                                        {TIFFTAG_BITSPERSAMPLE, kind.bits},
                                                        {TIFFTAG_SAMPLEFORMAT, kind.sample_format},
                                                        {TIFFTAG_PHOTOMETRIC, kind.photometric},
                                                        {TIFFTAG_COMPRESSION, kind.compression},
                                                        {TIFFTAG_ORIENTATION, kind.orientation},
                                                        {TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG}}) {
    TIFFSetField(tiff, tag, value);
  }
  if (!kind.extra.empty()) TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, kind.extra.data());
  if (kind.photometric == PHOTOMETRIC_PALETTE) {
    std::vector<std::uint16_t> greys(256);
    for (std::size_t i = 0; i < greys.size(); ++i) greys[i] = i * 257;
    TIFFSetField(tiff, TIFFTAG_COLORMAP, greys.data(), greys.data(), greys.data());
  }
  if (kind.tile > 0) {
    TIFFSetField(tiff, TIFFTAG_TILEWIDTH, kind.tile);
    TIFFSetField(tiff, TIFFTAG_TILELENGTH, kind.tile);
    TIFFWriteEncodedTile(tiff, 0, data.data(), std::ssize(data));
  } else {
    TIFFWriteEncodedStrip(tiff, 0, data.data(), std::ssize(data));
  }
  TIFFClose(tiff);
  return folder.read("a.tif");
}

/// Gives a simple WebP the extended layout, with these flags and further chunks.
inline std::string extended_webp(const std::string& webp, int width, int height, int flags,
                                 const std::string& chunks = "") {
  const std::string body = std::string("WEBPVP8X") + little_endian(10) + little_endian(flags) +
                           little_endian(width - 1, 3) + little_endian(height - 1, 3) + webp.substr(12) +
                           chunks;
  return std::string("RIFF") + little_endian(body.size()) + body;
}
