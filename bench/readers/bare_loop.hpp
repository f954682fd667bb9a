#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

/// Files become batches of images of one size, by bilinear stretching.
struct ImageWork {
  static constexpr int batch_size = 64;

  int width = 0;
  int height = 0;
  int channels = 1;          ///< 1 or 3.
  bool to_float = false;     ///< Values are divided by 255.
  bool random_crop = false;  ///< Only a region is stretched, drawn by torchvision's rules. For JPEGs.
};

/// The limit of the readers' decoders and kernels: threads that decode and resize into batches of their own,
/// with no list to parse and no order or hand-off. It reads JPEGs and, as grey, 8-bit RGB PNGs. They must be
/// sound, and under 16 MiB.
class BareLoop {
 public:
  BareLoop(std::vector<std::string> paths, const ImageWork& work, int threads);
  ~BareLoop();

  /// Goes through all files `passes` times, and returns how many images that was.
  std::size_t run(std::size_t passes);
  /// Of one pass, from 0 to 255.
  double mean_pixel();

 private:
  class Worker;

  std::vector<std::string> paths_;
  std::vector<std::unique_ptr<Worker>> workers_;
  std::size_t done_ = 0;  // Keys the crops.
};
