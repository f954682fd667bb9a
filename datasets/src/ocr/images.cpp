#include "millstream/datasets/images.hpp"

#include <algorithm>
#include <utility>

#include "millstream/pipeline/detail/files.hpp"
#include "millstream/pipeline/detail/rewrites.hpp"
#include "millstream/pipeline/detail/urls.hpp"
#include "millstream/readers.hpp"
#include "ocr/caching.hpp"

namespace millstream {
namespace {

using detail::has_extension;
using detail::image_extensions;

bool is_shard(const std::string& input) {
  return has_extension(
      input, {".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tbz2", ".tar.xz", ".txz", ".tar.zst", ".tzst"});
}

/// A server may answer 403 if it is asked about a pattern.
bool is_folder(const std::string& input) {
  if (detail::is_remote(input) && input.find_first_of("*?{") != std::string::npos) return false;
  return detail::kind_of(input) == FileKind::folder;
}

const std::vector<std::string>& image_extensions_in_0_1() {
  static const std::vector<std::string> extensions{".jpg",  ".jpeg", ".jpe",  ".jfif", ".png",
                                                   ".bmp",  ".tif",  ".tiff", ".webp", ".gif",
                                                   ".heic", ".heif", ".avif", ".jp2",  ".jxl"};
  return extensions;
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
    return detail::read_shards(inputs, {.shuffle_shards = options.shuffle > 1}, detail::TarContents::files) |
           &images_in | shuffle(options.shuffle) | decode_image(options.decode);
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

}  // namespace

const std::vector<std::string>& detail::image_extensions() {
  static const std::vector<std::string> extensions = [] {
    std::vector<std::string> all = image_extensions_in_0_1();
    all.insert(all.end(), {".pbm", ".pgm", ".ppm", ".pnm", ".pam"});
    return all;
  }();
  return extensions;
}

Reader<Batch> image_batches(const std::vector<std::string>& inputs, const ImageBatchOptions& options) {
  Reader<Image> images = decoded_images(inputs, options);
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

}  // namespace millstream
