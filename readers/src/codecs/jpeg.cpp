#include <array>
#include <csetjmp>
#include <cstdio>
#include <vector>

// jpeglib.h needs <cstdio> before it, and jerror.h needs jpeglib.h.
#include <jpeglib.h>

#include <jerror.h>

#include "codecs/codecs.hpp"

namespace millstream::detail {
namespace {

class Decompressor {
 public:
  Decompressor() {
    info_.err = jpeg_std_error(&errors_);
    info_.client_data = this;
    errors_.error_exit = escape;
    errors_.emit_message = on_message;
  }
  Decompressor(const Decompressor&) = delete;
  Decompressor& operator=(const Decompressor&) = delete;
  ~Decompressor() { jpeg_destroy_decompress(&info_); }

  Image decode(std::string_view bytes, Color color) {
    attempt(ends_in_header, [&] {
      jpeg_create_decompress(&info_);
      jpeg_mem_src(&info_, reinterpret_cast<const JOCTET*>(bytes.data()), bytes.size());
      jpeg_read_header(&info_, TRUE);
    });
    if (info_.num_components == 4) throw Error("CMYK JPEGs are not supported", "save the image as RGB");
    // Asked for grey, libjpeg skips the inverse transform and the upsampling of both colour planes.
    info_.out_color_space = color == Color::gray ? JCS_GRAYSCALE : JCS_RGB;

    Image image = Image::blank(info_.image_width, info_.image_height, color);
    std::vector<JSAMPROW> rows(image.height);
    for (std::size_t y = 0; y < rows.size(); ++y) rows[y] = &image.pixels[y * image.width * image.channels()];
    attempt(ends_in_pixels, [&] {
      jpeg_start_decompress(&info_);
      while (info_.output_scanline < info_.output_height) {
        jpeg_read_scanlines(&info_, &rows[info_.output_scanline],
                            info_.output_height - info_.output_scanline);
      }
      jpeg_finish_decompress(&info_);  // Damage often shows only as data left over after the last pixel.
    });
    return image;
  }

 private:
  /// libjpeg leaves a failed call by longjmp, so `calls` must hold nothing with a destructor.
  template <class Calls>
  void attempt(const char* if_truncated, const Calls& calls) {
    if (setjmp(landing_) == 0) return calls();
    if (errors_.msg_code == JWRN_JPEG_EOF) throw Error(if_truncated);
    std::array<char, JMSG_LENGTH_MAX> message{};
    errors_.format_message(reinterpret_cast<j_common_ptr>(&info_), message.data());
    throw Error(std::string("the JPEG cannot be decoded: ") + message.data());
  }

  [[noreturn]] static void escape(j_common_ptr info) {
    std::longjmp(static_cast<Decompressor*>(info->client_data)->landing_, 1);
  }

  /// After most warnings (level -1), libjpeg would go on and make pixels up. These few concern only
  /// the markers around the pixels, and real cameras and editors cause them.
  static void on_message(j_common_ptr info, int level) {
    const int code = info->err->msg_code;
    const bool in_header = static_cast<Decompressor*>(info->client_data)->info_.input_scan_number == 0;
    const bool harmless = (code == JWRN_EXTRANEOUS_DATA && in_header) || code == JWRN_JFIF_MAJOR ||
                          code == JWRN_ADOBE_XFORM || code == JWRN_NOT_SEQUENTIAL;
    if (level < 0 && !harmless) escape(info);
  }

  jpeg_decompress_struct info_{};
  jpeg_error_mgr errors_{};
  std::jmp_buf landing_{};
};

}  // namespace

Image decode_jpeg(std::string_view bytes, Color color) { return Decompressor().decode(bytes, color); }

}  // namespace millstream::detail
