#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "millstream/readers/detail/plan.hpp"
#include "millstream/readers/example.hpp"
#include "millstream/readers/file.hpp"
#include "millstream/readers/image.hpp"

namespace millstream {

struct DecodeOptions {
  Color color = Color::rgb;
  /// Decode every JPEG whole, even if the next stage is a crop or a resize that needs less of it.
  bool exact = false;
  /// What shows through transparent pixels. If unset, white or black, whichever gives the picture more
  /// contrast, so that neither dark nor light text is lost.
  std::optional<Rgb> background;
};

/// Decodes a JPEG, PNG, BMP, TIFF or WebP, told apart by their first bytes, and turns it upright as its EXIF
/// orientation says. A file that is cut short or damaged is an Error, never a partly grey picture.
Image decoded(std::string_view bytes, const DecodeOptions& options = {});

/// The same for a file of up to 1 GiB; errors name it.
Image load_image(const File& file, const DecodeOptions& options = {});

namespace detail {

bool starts_like_an_image(const File& file);

std::string decode_version(const DecodeOptions& options);

Image decode_file(const FileBytes& file, const DecodeOptions& options);
/// Asks for the plan for the upright size, and decodes no more of a JPEG than that needs.
PlannedImage decode_file(const FileBytes& file, const DecodeOptions& options,
                         const std::function<Plan(Extent)>& plan_for);

/// Unless it must be exact, a decode lets a resize or a crop that follows it take its place.
Chain offering_to_fuse(const Chain& decode, const DecodeOptions& options);

template <class T>
auto add_decode(const Reader<T>& files, DecodeOptions options) {
  const auto decode = [options](const FileBytes& file) { return decode_file(file, options); };
  const auto images = map_input(files, {"decode_image", decode_version(options)}, decode);
  return decltype(images)(offering_to_fuse(node_of(images), options));
}

Chain as_read_file(const Chain& contents, const Chain& files);

/// `read_file`, but its errors name the stage that the user wrote.
template <class T>
auto add_read_for_decode(const Reader<T>& files) {
  const auto contents = map_input(files, {"decode_image", version_of(), Blocking::sometimes}, &load_file);
  return decltype(contents)(as_read_file(node_of(contents), node_of(files)));
}

Reader<Example<Image, std::string>> add_listed_decode(const Reader<Example<File, std::string>>& files,
                                                      const DecodeOptions& options);

}  // namespace detail

/// Turns File or FileBytes into Image, alone or as the input of an Example. If a resize or a crop comes next,
/// only the region and the scale of a JPEG that it needs are decoded, unless `exact` is set.
///
///     list_files("photos") | decode_image({.color = Color::gray})
inline auto decode_image(DecodeOptions options = {}) {
  return [options]<class T>(const Reader<T>& reader) {
    static_assert(detail::holds<T, File> || detail::holds<T, FileBytes>,
                  "decode_image: the samples must be File or FileBytes, or Examples of them");
    if constexpr (std::same_as<T, Example<File, std::string>>) {
      return detail::add_listed_decode(reader, options);
    } else if constexpr (detail::holds<T, File>) {
      return detail::add_decode(detail::add_read_for_decode(reader), options);
    } else {
      return detail::add_decode(reader, options);
    }
  };
}

}  // namespace millstream
