#include "bare_loop.hpp"

#include <fcntl.h>
#include <libdeflate.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <opencv2/core.hpp>
#include <string_view>
#include <thread>
#include <utility>

#include "image/codecs/unfilter.hpp"
#include "image/colour/gray.hpp"
#include "image/geometry/scale.hpp"
#include "millstream/readers/crop.hpp"
#include "millstream/readers/resize.hpp"

namespace ms = millstream;

/// Keeps its buffers from one image to the next.
class BareLoop::Worker {
 public:
  explicit Worker(const ImageWork& work) : work_(work) {}
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() { libdeflate_free_decompressor(inflater_); }

  /// Returns the image's place in the batch.
  cv::Mat add(const std::string& path, std::size_t key) {
    const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    const auto size = static_cast<std::size_t>(read(descriptor, file_.data, file_.cols));
    close(descriptor);

    cv::Mat place = batch_.rowRange(top_, top_ + work_.height);
    top_ = (top_ + work_.height) % batch_.rows;
    const auto deliver = [&](const cv::Mat& bytes) {
      bytes.convertTo(place, place.type(), work_.to_float ? 1.0 / 255 : 1);
    };
    if (file_.data[0] == 0xFF) {
      ms::Image image = decode_jpeg(size, key);
      deliver({image.height, image.width, CV_8UC(work_.channels), image.pixels.data()});
    } else {
      const cv::Mat image = decode_png(size);
      ms::detail::scale(image, plan_for({image.cols, image.rows}, key), scaled_);
      deliver(scaled_);
    }
    return place;
  }

 private:
  cv::Mat canvas(std::size_t width, std::size_t height) {
    pixels_.resize(std::max(pixels_.size(), width * height * work_.channels));
    return {static_cast<int>(height), static_cast<int>(width), CV_8UC(work_.channels), pixels_.data()};
  }

  ms::detail::Plan plan_for(ms::detail::Extent stored, std::size_t key) const {
    if (!work_.random_crop)
      return ms::detail::plan(
          ms::ResizeOptions{.width = work_.width, .height = work_.height, .antialias = false}, stored);
    ms::Random random({key});
    return ms::detail::plan(
        ms::RandomCropOptions{.width = work_.width, .height = work_.height, .antialias = false}, stored,
        random);
  }

  ms::Image decode_jpeg(std::size_t size, std::size_t key) const {
    ms::detail::PlannedImage part = ms::detail::decode_file(
        {"", {file_.ptr<char>(), size}}, {.color = work_.channels == 1 ? ms::Color::gray : ms::Color::rgb},
        [&](ms::detail::Extent stored) { return plan_for(stored, key); });
    return applied(std::move(part.image), part.plan);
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
    ms::detail::convert_to_gray(rgb, image);
    return image;
  }

  ImageWork work_;
  libdeflate_decompressor* inflater_ = libdeflate_alloc_decompressor();
  cv::Mat file_ = cv::Mat(1, 16 * 1024 * 1024, CV_8U);
  std::vector<std::uint8_t> stream_;
  std::vector<std::uint8_t> rows_;
  std::vector<std::uint8_t> pixels_;
  cv::Mat scaled_ = cv::Mat(work_.height, work_.width, CV_8UC(work_.channels));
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
