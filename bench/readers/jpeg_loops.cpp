// Decodes JPEGs from memory on one thread, as a contestant of bench/compare.
//
//     jpeg_loops photo-decoding FOLDER decoder=millstream|libjpeg

#include <fmt/format.h>

#include <cstdio>
#include <functional>
#include <span>
#include <stdexcept>

// jpeglib.h needs <cstdio> before it.
#include <jpeglib.h>

#include "millstream/readers.hpp"
#include "protocol.hpp"

namespace {

namespace ms = millstream;
using Pixels = std::span<const std::uint8_t>;

/// It keeps its state and its memory from one picture to the next, and exits at an error.
class Libjpeg {
 public:
  Libjpeg() {
    info_.err = jpeg_std_error(&errors_);
    jpeg_create_decompress(&info_);
  }
  Libjpeg(const Libjpeg&) = delete;
  Libjpeg& operator=(const Libjpeg&) = delete;
  ~Libjpeg() { jpeg_destroy_decompress(&info_); }

  Pixels decode(std::string_view file) {
    jpeg_mem_src(&info_, reinterpret_cast<const JOCTET*>(file.data()), file.size());
    jpeg_read_header(&info_, TRUE);
    info_.out_color_space = JCS_RGB;
    jpeg_start_decompress(&info_);
    const std::size_t stride = 3 * std::size_t{info_.output_width};
    rows_.resize(info_.output_height);
    pixels_.resize(std::max(pixels_.size(), rows_.size() * stride));
    for (std::size_t y = 0; y < rows_.size(); ++y) rows_[y] = &pixels_[y * stride];
    for (std::size_t y = 0; y < rows_.size();) y += jpeg_read_scanlines(&info_, &rows_[y], rows_.size() - y);
    jpeg_abort_decompress(&info_);
    return {pixels_.data(), rows_.size() * stride};
  }

 private:
  jpeg_decompress_struct info_{};
  jpeg_error_mgr errors_{};
  std::vector<std::uint8_t> pixels_;
  std::vector<JSAMPROW> rows_;
};

}  // namespace

int main(int argc, char** argv) try {
  const std::string decoder = argc == 4 ? argv[3] : "";
  const bool ours = decoder == "decoder=millstream";
  if (!ours && decoder != "decoder=libjpeg")
    throw std::invalid_argument("usage: jpeg_loops photo-decoding FOLDER decoder=millstream|libjpeg");
  std::vector<ms::FileBytes> files;
  for (const ms::File& file : ms::list_files(argv[2], {{".jpg", ".jpeg"}}).open())
    files.push_back(ms::load_file(file));

  Libjpeg libjpeg;
  ms::Image image;
  const auto decode = [&](const ms::FileBytes& file) -> Pixels {
    if (!ours) return libjpeg.decode(file.contents);
    image = ms::decoded(file.contents);
    return image.pixels;
  };

  std::size_t digest = 0;
  for (const ms::FileBytes& file : files) {
    const Pixels pixels = decode(file);
    digest += std::hash<std::string_view>()({reinterpret_cast<const char*>(pixels.data()), pixels.size()});
  }
  // A step is a whole pass, since the pictures differ in size. Facts are compared to nine digits.
  const auto pass = [&] {
    for (const ms::FileBytes& file : files) decode(file);
    return files.size();
  };
  serve(pass, fmt::format(R"({{"samples": {}, "digest": {}}})", files.size(), digest % 100'000'000));
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
