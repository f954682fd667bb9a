#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "millstream/readers/detail/plan.hpp"
#include "millstream/readers/example.hpp"
#include "millstream/readers/file.hpp"
#include "millstream/readers/image.hpp"
#include "millstream/readers/read_file.hpp"

namespace millstream {

/// The options of `decode_image`, `decoded` and `load_image`.
struct DecodeOptions {
  Color color = Color::rgb;  ///< The channels of the result, whichever the file has.
  /// Decodes every JPEG whole and at full size, even if the next stage is a crop or a resize that needs less.
  /// Set this to find damage anywhere in a file, or to put a `cache` between the two stages.
  bool exact = false;
  /// The colour that shows through transparent pixels. The default is white or black, whichever gives the
  /// picture more contrast, so that neither dark nor light text is lost.
  std::optional<Rgb> background;
  /// Gives the picture of Pillow's `Image.open(file).convert("RGB")`, which torchvision's data sets load.
  /// Alpha is dropped, so `background` is not used, and only a TIFF is turned upright.
  bool like_pillow = false;
};

/// Decodes the contents of a JPEG, PNG, BMP, TIFF, WebP, GIF or Netpbm file, and turns the picture upright as
/// its EXIF orientation says. The first bytes tell the format. Throws an `Error` if the file is cut short, is
/// detectably damaged or has over 2^28 pixels.
Image decoded(std::string_view bytes, const DecodeOptions& options = {});

/// Reads and decodes one JPEG, PNG, BMP, TIFF, WebP, GIF or Netpbm file of up to 1 GiB, and turns the picture
/// upright. Throws an `Error` that names the file if it cannot be read or decoded.
Image load_image(const File& file, const DecodeOptions& options = {});

namespace detail {

bool starts_like_an_image(const File& file);

std::string decode_version(const DecodeOptions& options);

/// The bytes of an image file, and what errors call it.
struct FileView {
  FileView(std::string_view name, std::string_view contents) : name(name), contents(contents) {}
  FileView(const FileBytes& file) : name(file.path), contents(file.contents) {}

  std::string_view name;
  std::string_view contents;
};

/// It points into `value`, which holds FileBytes or SharedBytes. The latter go by the name of their field.
template <>
FileView input_in<FileView>(FieldValue& value, std::string_view field);

Image decode_file(FileView file, const DecodeOptions& options);
/// Asks for the plan for the upright size, and decodes no more of a JPEG than that needs.
PlannedImage decode_file(FileView file, const DecodeOptions& options,
                         const std::function<Plan(Extent)>& plan_for);

/// Unless it must be exact, a decode lets a resize or a crop of the same field that follows it take its
/// place.
Chain offering_to_fuse(const Chain& decode, const std::string& field, const DecodeOptions& options);

template <class T>
auto add_decode(const Reader<T>& files, const std::string& field, DecodeOptions options) {
  const auto decode = [options](FileView file) { return decode_file(file, options); };
  const auto images = map_part<FileView>(files, field, {"decode_image", decode_version(options)}, decode);
  return decltype(images)(offering_to_fuse(node_of(images), field, options));
}

Chain as_read_file(const Chain& contents, const Chain& files);

/// `read_file`, but its errors name the stage that the user wrote.
template <class T>
auto add_read_for_decode(const Reader<T>& files, const std::string& field) {
  const auto contents = add_read(files, field, "decode_image");
  return decltype(contents)(as_read_file(node_of(contents), node_of(files)));
}

Reader<Example<Image, std::string>> add_listed_decode(const Reader<Example<File, std::string>>& files,
                                                      const std::string& field, const DecodeOptions& options);

}  // namespace detail

/// A stage that decodes JPEG, PNG, BMP, TIFF, WebP, GIF and Netpbm files in parallel, and gives an upright
/// `Image` in the place of each. A sample is a `File`, a `FileBytes`, an `Example` whose input is either, or
/// a `Record` whose `field` holds either or `SharedBytes`. A file that cannot be decoded is a bad sample.
///
/// If a resize or a crop of the same field comes next, only the region of a JPEG that it needs is decoded,
/// and at a reduced scale if it shrinks at least fourfold. The latter changes the pixels slightly;
/// `DecodeOptions::exact` turns both off.
///
///     list_files("photos") | decode_image({.color = Color::gray})
inline auto decode_image(DecodeOptions options = {}, std::string field = detail::image_field) {
  return [options, field = std::move(field)]<class T>(const Reader<T>& reader) {
    static_assert(detail::holds<T, File> || detail::holds<T, FileBytes>,
                  "decode_image: it needs a File or FileBytes, alone or in an Example or Record; a path in a "
                  "string becomes one by File{path}");
    if constexpr (std::same_as<T, Example<File, std::string>>) {
      return detail::add_listed_decode(reader, field, options);
    } else if constexpr (detail::holds<T, File>) {
      return detail::add_decode(detail::add_read_for_decode(reader, field), field, options);
    } else {
      return detail::add_decode(reader, field, options);
    }
  };
}

}  // namespace millstream
