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
  /// The folder of the shards' indexes, if they do not lie beside them.
  std::string index;
};

/// The ready-made reader for pictures. `inputs` are tar files, named *.tar, *.tar.gz and the like, or
/// TFRecord or Parquet files, or any mixture of folders and image files. A pattern for `glob_files` can name
/// any. Its columns:
///
///     image  uint8 [rows, height, width, channels]
///     label  int64 [rows], if records have a class
Reader<Batch> image_batches(const std::vector<std::string>& inputs, const ImageBatchOptions& options = {});

}  // namespace millstream
