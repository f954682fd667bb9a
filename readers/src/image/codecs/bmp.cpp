// Why this is not a library's work: stb_image, gdk-pixbuf and Imlib2 accept a file that is cut short, and
// each misreads or refuses some common layouts, as FreeImage and libgd do. SDL refuses unusual bit masks, and
// it and GraphicsMagick need many megabytes of further libraries.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>

#include "image/codecs/codecs.hpp"
#include "image/codecs/numbers.hpp"
#include "image/codecs/raster.hpp"

namespace millstream::detail {
namespace {

/// A BMP: a file header of 14 bytes, one of several picture headers, masks or a palette, and the rows.
class Bitmap {
 public:
  explicit Bitmap(std::string_view file) : file_(file), header_size_(field(14, 4)) {
    if (header_size_ != oldest_header && header_size_ < 40)
      throw Error(fmt::format("the BMP cannot be decoded: its header has {} bytes", header_size_));
    const bool oldest = header_size_ == oldest_header;
    const std::int64_t width = static_cast<std::int32_t>(field(18, oldest ? 2 : 4));
    const std::int64_t height = static_cast<std::int32_t>(oldest ? field(20, 2) : field(22, 4));
    top_down_ = height < 0;
    extent_ = checked_extent(width, std::abs(height));
    bits_ = field(oldest ? 24 : 28, 2);
    if (!oldest) method_ = field(30, 4);
    check_method();
    if (bits_ <= 8) {
      read_palette();
    } else {
      read_masks();
    }
    if (field(10, 4) < 14 + header_size_)
      throw Error("the BMP cannot be decoded: its pixels start inside its header");
    if (field(10, 4) > file.size()) throw Error(ends_in_header);
    data_ = file.substr(field(10, 4));
  }

  Raster decode() const {
    Raster raster(extent_.width, extent_.height);
    if (method_ == runs_of_8 || method_ == runs_of_4) {
      read_runs(raster.rgba);
    } else {
      read_rows(raster.rgba);
    }
    if (!top_down_) cv::flip(raster.rgba, raster.rgba, 0);
    if (masks_[3] != 0) raster.ignore_empty_alpha();
    return raster;
  }

 private:
  static constexpr std::size_t oldest_header = 12;
  // The methods of compression.
  static constexpr std::uint32_t plain = 0;
  static constexpr std::uint32_t runs_of_8 = 1;
  static constexpr std::uint32_t runs_of_4 = 2;
  static constexpr std::uint32_t masked = 3;
  static constexpr std::uint32_t holds_jpeg = 4;
  static constexpr std::uint32_t holds_png = 5;
  static constexpr std::uint32_t masked_with_alpha = 6;

  std::uint32_t field(std::size_t place, std::size_t size) const {
    if (place + size > file_.size()) throw Error(ends_in_header);
    return number_at(file_, place, size, std::endian::little);
  }

  bool has_masks() const { return method_ == masked || method_ == masked_with_alpha; }

  void check_method() const {
    if (method_ == holds_jpeg || method_ == holds_png)
      throw unsupported("BMP files that hold a JPEG or a PNG");
    const bool known_depth = bits_ == 24 || (std::has_single_bit(bits_) && bits_ <= 32);
    if ((method_ == plain && known_depth) || (method_ == runs_of_8 && bits_ == 8) ||
        (method_ == runs_of_4 && bits_ == 4) || (has_masks() && (bits_ == 16 || bits_ == 32))) {
      return;
    }
    throw unsupported(fmt::format("BMP files of {} bits with compression method {}", bits_, method_));
  }

  void read_palette() {
    const std::size_t entry_size = header_size_ == oldest_header ? 3 : 4;
    const std::size_t start = 14 + header_size_;
    // The header's count of colours is often wrong, so the palette is all that precedes the pixels.
    const std::size_t end = std::min<std::size_t>(field(10, 4), start + (entry_size << bits_));
    if (start + entry_size > end) throw Error("the BMP cannot be decoded: it has no palette");
    palette_.fill({0, 0, 0, 255});
    for (std::size_t place = start; place + entry_size <= end; place += entry_size) {
      for (int channel = 0; channel < 3; ++channel)
        palette_[(place - start) / entry_size][channel] = field(place + 2 - channel, 1);
    }
  }

  void read_masks() {
    if (has_masks()) {
      const bool with_alpha = method_ == masked_with_alpha || header_size_ >= 56;
      masks_ = {field(54, 4), field(58, 4), field(62, 4), with_alpha ? field(66, 4) : 0};
    } else if (bits_ == 16) {
      masks_ = {0x7C00, 0x3E0, 0x1F, 0};
    } else {
      // The format calls the fourth byte unused, but OpenCV and Pillow keep alpha there.
      masks_ = {0xFF0000, 0xFF00, 0xFF, bits_ == 32 ? 0xFF000000 : 0};
    }
  }

  cv::Vec4b unmasked(std::uint32_t value) const {
    cv::Vec4b pixel(0, 0, 0, 255);
    for (int channel = 0; channel < 4; ++channel) {
      if (masks_[channel] == 0) continue;
      const int shift = std::countr_zero(masks_[channel]);
      const std::uint64_t most = masks_[channel] >> shift;
      const std::uint64_t level = value >> shift & most;
      pixel[channel] = most == 255 ? level : (level * 255 + most / 2) / most;
    }
    return pixel;
  }

  /// The pixel at `x` of packed pixels, which must reach that far.
  cv::Vec4b pixel_at(std::string_view packed, std::size_t x) const {
    const std::size_t bit = x * bits_;
    if (bits_ > 8) return unmasked(number_at(packed, bit / 8, bits_ / 8, std::endian::little));
    return palette_[static_cast<std::uint8_t>(packed[bit / 8]) >> (8 - bits_ - bit % 8) &
                    ((1U << bits_) - 1)];
  }

  void read_rows(cv::Mat4b& rgba) const {
    const std::size_t row_size = (extent_.width * bits_ + 7) / 8;
    const std::size_t stride = (row_size + 3) / 4 * 4;
    if (data_.size() < stride * (extent_.height - 1) + row_size) throw Error(ends_in_pixels);
    for (int y = 0; y < extent_.height; ++y) {
      const std::string_view row = data_.substr(y * stride);
      for (int x = 0; x < extent_.width; ++x) rgba(y, x) = pixel_at(row, x);
    }
  }

  /// Pairs of a count and a value. After a count of 0, the value ends the row (0) or the picture (1),
  /// announces a jump (2), or counts the packed pixels that follow.
  void read_runs(cv::Mat4b& rgba) const {
    std::string_view rest = data_;
    const auto take = [&rest](std::size_t size) {
      if (size > rest.size()) throw Error(ends_in_pixels);
      rest.remove_prefix(size);
      return std::string_view(rest.data() - size, size);
    };
    const auto take_number = [&take]() -> int { return static_cast<std::uint8_t>(take(1)[0]); };
    int x = 0;
    int y = 0;
    const auto put = [&](std::string_view packed, int count, std::size_t period) {
      // Some programs code a row's padding too.
      if (x + count > extent_.width + 8)
        throw Error("the BMP cannot be decoded: a run passes the end of its row");
      for (int i = 0; i < count && x + i < extent_.width; ++i) rgba(y, x + i) = pixel_at(packed, i % period);
      x += count;
    };

    rgba = palette_[0];
    while (y < extent_.height - 1 || (y < extent_.height && x < extent_.width)) {
      if (const int count = take_number(); count > 0) {
        put(take(1), count, 8 / bits_);
      } else if (const int code = take_number(); code == 0) {
        x = 0;
        ++y;
      } else if (code == 1) {
        return;
      } else if (code == 2) {
        x = std::min(x + take_number(), extent_.width);
        y += take_number();
      } else {
        put(take((code * bits_ + 15) / 16 * 2), code, code);
      }
    }
  }

  std::string_view file_;
  std::size_t header_size_;
  Extent extent_;
  bool top_down_ = false;
  std::size_t bits_ = 0;
  std::uint32_t method_ = plain;
  std::array<cv::Vec4b, 256> palette_;
  std::array<std::uint32_t, 4> masks_{};
  std::string_view data_;
};

}  // namespace

Raster decode_bmp(std::string_view bytes) { return Bitmap(bytes).decode(); }

}  // namespace millstream::detail
