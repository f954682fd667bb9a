#pragma once

#include <string_view>

#include "millstream/readers/example.hpp"
#include "millstream/readers/file.hpp"
#include "millstream/readers/image.hpp"

namespace millstream {

struct DecodeOptions {
  Color color = Color::rgb;
};

/// Decodes a JPEG or a PNG, told apart by their first bytes. Alpha is dropped. A file that is cut short
/// or damaged is an Error, never a partly grey picture.
Image decoded(std::string_view bytes, const DecodeOptions& options = {});

/// The same for a file of up to 1 GiB; errors name it.
Image load_image(const File& file, const DecodeOptions& options = {});

namespace detail {
bool starts_like_an_image(const File& file);
}

/// Turns File into Image, alone or as the input of an Example.
///
///     list_files("photos") | decode_image({.color = Color::gray})
inline auto decode_image(DecodeOptions options = {}) {
  return [options]<class T>(const Reader<T>& reader) {
    static_assert(detail::holds<T, File>, "decode_image: the samples must be File or Example<File, Label>");
    return detail::map_input(reader, {"decode_image", detail::version_of(options.color)},
                             [options](const File& file) { return load_image(file, options); });
  };
}

}  // namespace millstream
