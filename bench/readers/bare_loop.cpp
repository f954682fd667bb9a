#include "bare_loop.hpp"

#include <fcntl.h>
#include <libdeflate.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <opencv2/imgproc.hpp>
#include <string_view>
#include <thread>
#include <utility>

// jpeglib.h needs <cstdio> before it.
#include <jpeglib.h>

#include "image/codecs/unfilter.hpp"
#include "image/colour/gray.hpp"
#include "image/geometry/bilinear.hpp"
#include "millstream/readers/crop.hpp"

namespace ms = millstream;

/// Keeps its buffers and library state from one image to the next.
class BareLoop::Worker {
 public:
  explicit Worker(const ImageWork& work) : work_(work) {
    jpeg_.err = jpeg_std_error(&errors_);
    jpeg_create_decompress(&jpeg_);
  }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() {
    jpeg_destroy_decompress(&jpeg_);
    libdeflate_free_decompressor(inflater_);
  }

  /// Returns the image's place in the batch.
  cv::Mat add(const std::string& path, std::size_t key) {
    const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    const auto size = static_cast<std::size_t>(read(descriptor, file_.data, file_.cols));
    close(descriptor);
    const cv::Mat image = file_.data[0] == 0xFF ? decode_jpeg(key) : decode_png(size);

    cv::Mat place = batch_.rowRange(top_, top_ + work_.height);
    top_ = (top_ + work_.height) % batch_.rows;
    cv::Mat& bytes = work_.to_float ? before_conversion_ : place;
    if (work_.opencv_kernels) {
      cv::resize(image, bytes, bytes.size());
    } else {
      ms::detail::stretch_bilinear(image, bytes);
    }
    if (work_.to_float) bytes.convertTo(place, CV_32F, 1.0 / 255);
    return place;
  }

 private:
  cv::Mat canvas(std::size_t width, std::size_t height) {
    pixels_.resize(std::max(pixels_.size(), width * height * work_.channels));
    return {static_cast<int>(height), static_cast<int>(width), CV_8UC(work_.channels), pixels_.data()};
  }

  cv::Rect region_of_jpeg(std::size_t key) const {
    const ms::detail::Extent stored{static_cast<int>(jpeg_.image_width),
                                    static_cast<int>(jpeg_.image_height)};
    if (!work_.random_crop) return {0, 0, stored.width, stored.height};
    ms::Random random({key});
    const auto [x, y, width, height] =
        ms::detail::plan(ms::RandomCropOptions{work_.width, work_.height}, stored, random).region;
    return cv::Rect2d(x, y, width, height);
  }

  cv::Mat decode_jpeg(std::size_t key) {
    // With the whole buffer before it, libjpeg-turbo keeps to its fast Huffman decoder up to the end marker.
    jpeg_mem_src(&jpeg_, file_.data, file_.cols);
    jpeg_read_header(&jpeg_, TRUE);
    jpeg_.out_color_space = work_.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    cv::Rect region = region_of_jpeg(key);
    // As the readers do, it reduces for as long as two samples are left for each pixel wanted.
    while (jpeg_.scale_denom < 8 && region.width >= 4 * work_.width && region.height >= 4 * work_.height) {
      jpeg_.scale_denom *= 2;
      region = {region.x / 2, region.y / 2, region.width / 2, region.height / 2};
    }
    jpeg_start_decompress(&jpeg_);

    JDIMENSION left = region.x;
    JDIMENSION width = region.width;
    jpeg_crop_scanline(&jpeg_, &left, &width);
    jpeg_skip_scanlines(&jpeg_, region.y);
    cv::Mat image = canvas(width, region.height);
    lines_.resize(image.rows);
    for (int y = 0; y < image.rows; ++y) lines_[y] = image.ptr(y);
    for (std::size_t y = 0; y < lines_.size();)
      y += jpeg_read_scanlines(&jpeg_, &lines_[y], lines_.size() - y);
    jpeg_abort_decompress(&jpeg_);
    return image({region.x - static_cast<int>(left), 0, region.width, region.height});
  }

  std::size_t number_at(std::size_t offset) const {
    std::size_t number = 0;
    for (std::size_t i = offset; i < offset + 4; ++i) number = number << 8U | file_.data[i];
    return number;
  }

  cv::Mat decode_png(std::size_t size) {
    const std::size_t height = number_at(20);
    cv::Mat image = canvas(number_at(16), height);
    stream_.clear();
    for (std::size_t chunk = 8; chunk < size; chunk += 12 + number_at(chunk)) {
      if (std::string_view(file_.ptr<char>() + chunk + 4, 4) != "IDAT") continue;
      stream_.insert(stream_.end(), file_.data + chunk + 8, file_.data + chunk + 8 + number_at(chunk));
    }

    const std::size_t stride = 1 + 3 * number_at(16);
    rows_.resize(std::max(rows_.size(), stride * (height + 1) + ms::detail::unfilter_slack));
    std::fill_n(rows_.begin(), stride, 0);
    // Past zlib's two bytes of header lies a raw stream, which spares the checksum.
    libdeflate_deflate_decompress(inflater_, &stream_[2], stream_.size() - 2, &rows_[stride], stride * height,
                                  nullptr);
    for (std::size_t y = 1; y <= height; ++y) {
      std::uint8_t* row = &rows_[y * stride + 1];
      ms::detail::unfilter(row[-1], row, row - stride, stride - 1, 3);
    }
    const cv::Mat rgb(image.size(), CV_8UC3, &rows_[stride + 1], stride);
    if (work_.opencv_kernels) {
      cv::cvtColor(rgb, image, cv::COLOR_RGB2GRAY);
    } else {
      ms::detail::convert_to_gray(rgb, image);
    }
    return image;
  }

  ImageWork work_;
  jpeg_decompress_struct jpeg_{};
  jpeg_error_mgr errors_{};
  libdeflate_decompressor* inflater_ = libdeflate_alloc_decompressor();
  cv::Mat file_ = cv::Mat(1, 16 * 1024 * 1024, CV_8U);
  std::vector<JSAMPROW> lines_;
  std::vector<std::uint8_t> stream_;
  std::vector<std::uint8_t> rows_;
  std::vector<std::uint8_t> pixels_;
  cv::Mat before_conversion_ = cv::Mat(work_.height, work_.width, CV_8UC(work_.channels));
  cv::Mat batch_ = cv::Mat(ImageWork::batch_size * work_.height, work_.width,
                           CV_MAKETYPE(work_.to_float ? CV_32F : CV_8U, work_.channels));
  int top_ = 0;
};

BareLoop::BareLoop(std::vector<std::string> paths, const ImageWork& work, int threads)
    : paths_(std::move(paths)), workers_(threads) {
  cv::setNumThreads(0);
  for (auto& worker : workers_) worker = std::make_unique<Worker>(work);
}

BareLoop::~BareLoop() = default;

std::size_t BareLoop::run(std::size_t passes) {
  std::atomic<std::size_t> next = done_;
  done_ += passes * paths_.size();
  const auto loop = [&](Worker* worker) {
    for (std::size_t key = next++; key < done_; key = next++) worker->add(paths_[key % paths_.size()], key);
  };
  std::vector<std::jthread> others(workers_.size() - 1);
  for (std::size_t i = 0; i < others.size(); ++i) others[i] = std::jthread(loop, workers_[i].get());
  loop(workers_.back().get());
  return passes * paths_.size();
}

double BareLoop::mean_pixel() {
  double total = 0;
  for (const std::string& path : paths_) {
    const cv::Mat image = workers_.front()->add(path, done_++);
    total += cv::mean(image.reshape(1))[0] * (image.depth() == CV_32F ? 255 : 1);
  }
  return total / static_cast<double>(paths_.size());
}
