#include "pictures.hpp"

#include <filesystem>

#include "millstream/command/common.hpp"
#include "millstream/datasets.hpp"
#include "millstream/pipeline.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "millstream/readers/detail/shard_images.hpp"

namespace millstream::command {
namespace {

/// A damaged image, or one in another format, is known only by its name. It should get the decoder's
/// message, and be neither passed over nor read as a list.
bool is_image(const File& file) {
  return detail::has_extension(file.path, detail::image_extensions()) || detail::starts_like_an_image(file);
}

}  // namespace

bool names_pictures(const std::string& path) {
  return detail::kind_of(path) == FileKind::folder || is_image({path});
}

Reader<ListedPicture> pictures_in(const std::string& input, LabelListOptions options) {
  if (detail::kind_of(input) == FileKind::folder && !detail::holds_lmdb(input)) {
    return list_files(input) | filter(is_image) |
           map("no_label", [](File file) { return ListedPicture{std::move(file)}; });
  }
  if (is_image({input})) {
    return source<ListedPicture>("image", [input](Source<ListedPicture> source) -> Sequence<ListedPicture> {
      source.begin_file(input);
      co_yield source.slot(0, [&input] { return ListedPicture{{input}}; });
    });
  }
  expect_rereadable(input);
  options.unlabelled = Unlabelled::keep_all;
  return label_list(input, options);
}

}  // namespace millstream::command
