#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "millstream/pipeline/batch.hpp"
#include "millstream/readers/decode_image.hpp"
#include "millstream/readers/resize.hpp"

namespace millstream {

/// Options for `image_batches`.
struct ImageBatchOptions {
  DecodeOptions decode;
  /// How each image is resized. If it is unset, the images of a batch must already have one size.
  std::optional<ResizeOptions> image;
  std::size_t batch_size = 64;
  /// The number of samples in the shuffle buffer; 1 keeps their order. A larger buffer also shuffles the
  /// order of shards.
  std::size_t shuffle = 1;
  /// Where the batches are delivered; by default, the CPU.
  Device device;
  /// A folder in which to cache the images, or an empty string to cache them in memory. They are cached after
  /// resizing or, with `augment`, at their full size. By default there is no cache.
  std::optional<std::string> cache;
  /// Replaces resizing with a random resized crop and a random horizontal flip. The crop's size is the width
  /// and height in `image`, which must be set.
  bool augment = false;
  /// The folder that holds the shards' indexes. By default, each index is sought beside its shard.
  std::string index;
};

/// Reads, shuffles, decodes, resizes and batches images, as `millstream read images` does.
///
///     image_batches({"train-{000..127}.tar"}, {.image = ResizeOptions{224, 224}, .shuffle = 1000})
///
/// `inputs` are paths, or patterns for `glob_files`, and must all be of one of these kinds:
/// - Folders and image files, in any mixture.
/// - Tar shards, named `.tar`, `.tar.gz` and so on. Each image in them is a sample, whatever its name.
/// - TFRecord files.
/// - Parquet files.
///
/// The batches have these columns:
/// - `image`: uint8 [rows, height, width, channels].
/// - `label`: int64 [rows], only from TFRecord or Parquet files that have a field `label`, `labels`,
///   `image/class/label`, `fine_label` or `class`.
Reader<Batch> image_batches(const std::vector<std::string>& inputs, const ImageBatchOptions& options = {});

}  // namespace millstream
