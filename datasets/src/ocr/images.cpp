#include "millstream/datasets/images.hpp"

#include <algorithm>
#include <utility>

#include "millstream/pipeline/detail/files.hpp"
#include "millstream/pipeline/detail/rewrites.hpp"
#include "millstream/pipeline/detail/urls.hpp"
#include "millstream/readers.hpp"
#include "millstream/readers/detail/shard_images.hpp"
#include "ocr/caching.hpp"

namespace millstream {
namespace {

using detail::has_extension;
using detail::image_extensions;
using detail::image_extensions_in_0_1;

bool is_shard(const std::string& input) {
  return has_extension(
      input, {".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tbz2", ".tar.xz", ".txz", ".tar.zst", ".tzst"});
}

/// A server may answer 403 if it is asked about a pattern.
bool is_folder(const std::string& input) {
  if (detail::is_remote(input) && input.find_first_of("*?{") != std::string::npos) return false;
  return detail::kind_of(input) == FileKind::folder;
}

Reader<FileBytes> images_in(const Reader<TarSample>& samples) {
  const auto find = [](TarSample& sample, const Tag&, const detail::Context& context) {
    const auto& extensions = context.as_in_0_1 ? image_extensions_in_0_1() : image_extensions();
    std::erase_if(sample.members,
                  [&](const FileBytes& member) { return !has_extension(member.path, extensions); });
    return std::move(sample.members);
  };
  const auto found = detail::add_map(samples, {"find_images", detail::version_of("with Netpbm")}, find);
  const detail::Identity in_0_1 = identity_of(node_of(samples)).then({"find_images", detail::version_of()});
  return detail::flatten(decltype(found)(detail::with_alias_in_0_1(node_of(found), in_0_1)));
}

Reader<Image> decoded_images(const std::vector<std::string>& inputs, const ImageBatchOptions& options) {
  if (std::ranges::any_of(inputs, is_shard)) {
    detail::require(std::ranges::all_of(inputs, is_shard), "the inputs must be all tar shards, or none");
    const Reader<FileBytes> files =
        detail::read_shards(inputs, {.shuffle_shards = options.shuffle > 1}, detail::TarContents::files) |
        &images_in | shuffle(options.shuffle);
    return detail::seeking_if_indexed(files, inputs, options.shuffle, options.index) |
           decode_image(options.decode);
  }
  // A shell may have turned one pattern into thousands of names, so neighbouring ones share a source.
  std::vector<Reader<File>> parts;
  std::vector<std::string> patterns;
  const auto end_patterns = [&] {
    if (!patterns.empty()) parts.push_back(detail::glob_all(std::exchange(patterns, {})));
  };
  for (const std::string& input : inputs) {
    if (is_folder(input)) {
      end_patterns();
      parts.push_back(detail::list_more_files(input, image_extensions(), image_extensions_in_0_1()));
    } else {
      patterns.push_back(input);
    }
  }
  end_patterns();
  return (parts.size() == 1 ? parts.front() : chain(parts)) | shuffle(options.shuffle) |
         decode_image(options.decode);
}

enum class Stored : std::uint8_t { otherwise, in_tfrecords, in_parquet };

/// TFRecord files often have no extension, as in train-00000-of-01024.
Stored how_stored(const std::string& input) try {
  if (is_shard(input) || has_extension(input, image_extensions()) || is_folder(input))
    return Stored::otherwise;
  if (has_extension(input, {".parquet"})) return Stored::in_parquet;
  if (detail::file_name(input).find(".tfrec") != std::string::npos) return Stored::in_tfrecords;
  const std::string first = detail::matching_files({input}).front();
  if (detail::first_bytes(first, 4) == "PAR1") return Stored::in_parquet;
  return detail::holds_tfrecords(first) ? Stored::in_tfrecords : Stored::otherwise;
} catch (const Error&) {
  detail::rethrow_if_run_fault();
  return Stored::otherwise;
}

template <class T>
Reader<Batch> sized_batches(Reader<T> images, const ImageBatchOptions& options) {
  if (options.augment) {
    const ResizeOptions size = options.image.value_or(ResizeOptions());
    images = images | detail::cache_as_asked(options.cache) |
             random_resized_crop({.width = size.width,
                                  .height = size.height,
                                  .interpolation = size.interpolation,
                                  .antialias = size.antialias}) |
             random_flip();
  } else {
    images =
        (options.image ? images | resize(*options.image) : images) | detail::cache_as_asked(options.cache);
  }
  return images | batch(options.batch_size) | prefetch(options.device);
}

}  // namespace

Reader<Batch> image_batches(const std::vector<std::string>& inputs, const ImageBatchOptions& options) {
  // A shell's pattern for the shards may have matched their indexes too.
  std::vector<std::string> paths = inputs;
  if (!std::ranges::all_of(paths, detail::is_shard_index)) std::erase_if(paths, detail::is_shard_index);
  const Stored stored = paths.empty() ? Stored::otherwise : how_stored(paths.front());
  if (stored == Stored::otherwise) return sized_batches(decoded_images(paths, options), options);
  const Reader<Record> records =
      stored == Stored::in_parquet ? parquet_rows(paths) : tfrecord(paths, {.index = options.index});
  return sized_batches(
      records | &detail::image_and_label | shuffle(options.shuffle) | decode_image(options.decode), options);
}

}  // namespace millstream
