#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "millstream/pipeline/batch.hpp"
#include "millstream/readers/decode_image.hpp"
#include "millstream/readers/resize.hpp"

namespace millstream {

struct ImageBatchOptions {
  DecodeOptions decode;
  /// Without it, the images of a batch must all have one size.
  std::optional<ResizeOptions> image;
  std::size_t batch_size = 64;
  /// The size of the shuffle buffer; 1 keeps the order. Shards are shuffled too.
  std::size_t shuffle = 1;
  Device device;
  /// If set, the images are cached: in that folder or, if it is empty, in memory.
  std::optional<std::string> cache;
  /// Instead of resizing, takes a random resized crop of `image`'s size, and flips half of them.
  bool augment = false;
};

/// The ready-made reader for pictures. `inputs` are either tar files, named *.tar, *.tar.gz and the like,
/// or any mixture of folders, image files and patterns for `glob_files`. Its one column:
///
///     image  uint8 [rows, height, width, channels]
Reader<Batch> image_batches(const std::vector<std::string>& inputs, const ImageBatchOptions& options = {});

namespace detail {
/// Also those of formats that we cannot decode, which should be refused rather than passed over.
const std::vector<std::string>& image_extensions();

}  // namespace detail

}  // namespace millstream
