#include "bare_loop.hpp"

#include <endian.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstring>
#include <opencv2/imgproc.hpp>
#include <thread>

// It needs <cstdio> before it.
#include <jpeglib.h>

#include "codecs/unfilter.hpp"

namespace {

/// Keeps its buffers and library state from one image to the next.
class Decoder {
 public:
  Decoder() {
    jpeg_.err = jpeg_std_error(&errors_);
    jpeg_create_decompress(&jpeg_);
  }
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() {
    jpeg_destroy_decompress(&jpeg_);
    libdeflate_free_decompressor(inflater_);
  }

  cv::Mat grey(const std::string& path) {
    const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    const auto size = static_cast<std::size_t>(read(descriptor, file_.data, file_.cols));
    close(descriptor);
    return file_.data[0] == 0xFF ? decode_jpeg(size) : decode_png(size);
  }

 private:
  cv::Mat canvas(std::size_t width, std::size_t height) {
    pixels_.resize(std::max(pixels_.size(), width * height));
    return {static_cast<int>(height), static_cast<int>(width), CV_8U, pixels_.data()};
  }

  cv::Mat decode_jpeg(std::size_t size) {
    jpeg_mem_src(&jpeg_, file_.data, size);
    jpeg_read_header(&jpeg_, TRUE);
    jpeg_.out_color_space = JCS_GRAYSCALE;
    jpeg_start_decompress(&jpeg_);
    cv::Mat image = canvas(jpeg_.output_width, jpeg_.output_height);
    while (jpeg_.output_scanline < jpeg_.output_height) {
      JSAMPROW row = image.ptr(static_cast<int>(jpeg_.output_scanline));
      jpeg_read_scanlines(&jpeg_, &row, 1);
    }
    jpeg_abort_decompress(&jpeg_);
    return image;
  }

  std::size_t number_at(std::size_t offset) const {
    std::uint32_t number = 0;
    std::memcpy(&number, file_.data + offset, sizeof number);
    return be32toh(number);
  }

  cv::Mat decode_png(std::size_t size) {
    const std::size_t height = number_at(20);
    cv::Mat image = canvas(number_at(16), height);
    stream_.clear();
    for (std::size_t at = 8; at < size; at += number_at(at) + 12) {
      const std::uint8_t* data = file_.data + at + 8;
      if (std::memcmp(data - 4, "IDAT", 4) == 0) stream_.insert(stream_.end(), data, data + number_at(at));
    }

    const std::size_t stride = 1 + 3 * number_at(16);
    rows_.resize(std::max(rows_.size(), stride * (height + 1) + millstream::detail::unfilter_slack));
    std::fill_n(rows_.begin(), stride, 0);
    libdeflate_zlib_decompress(inflater_, stream_.data(), stream_.size(), &rows_[stride], stride * height,
                               nullptr);
    for (std::size_t y = 1; y <= height; ++y) {
      std::uint8_t* row = &rows_[y * stride + 1];
      millstream::detail::unfilter(row[-1], row, row - stride, stride - 1, 3);
    }
    cv::cvtColor(cv::Mat(image.size(), CV_8UC3, &rows_[stride + 1], stride), image, cv::COLOR_RGB2GRAY);
    return image;
  }

  jpeg_decompress_struct jpeg_{};
  jpeg_error_mgr errors_{};
  libdeflate_decompressor* inflater_ = libdeflate_alloc_decompressor();
  cv::Mat file_ = cv::Mat(1, 4 * 1024 * 1024, CV_8U);
  std::vector<std::uint8_t> stream_;
  std::vector<std::uint8_t> rows_;
  std::vector<std::uint8_t> pixels_;
};

}  // namespace

std::uint64_t run_bare_loop(const std::vector<std::string>& paths, const Workload& workload) {
  std::atomic<std::size_t> next = 0;
  std::atomic<std::uint64_t> sum = 0;
  const auto work = [&] {
    Decoder decoder;
    const cv::Mat bytes(Workload::batch_size * Workload::height, Workload::width, CV_8U);
    const cv::Mat floats(bytes.size(), CV_32F);
    for (std::size_t index = next++, done = 0; index < paths.size(); index = next++, ++done) {
      const int top = static_cast<int>(done % Workload::batch_size) * Workload::height;
      const cv::Mat place = bytes.rowRange(top, top + Workload::height);
      cv::resize(decoder.grey(paths[index]), place, place.size());
      if (workload.to_float) place.convertTo(floats.rowRange(top, top + Workload::height), CV_32F, 1.0 / 255);
      if (workload.checksum) sum += static_cast<std::uint64_t>(cv::sum(place)[0]);
    }
  };
  std::vector<std::jthread> threads(Workload::threads);
  for (std::jthread& thread : threads) thread = std::jthread(work);
  threads.clear();
  return sum;
}
