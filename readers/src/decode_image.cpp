#include "millstream/readers/decode_image.hpp"

#include <utility>

#include "codecs/codecs.hpp"
#include "millstream/pipeline/detail/files.hpp"

namespace millstream {

Image decoded(std::string_view bytes, const DecodeOptions& options) {
  if (bytes.empty()) throw Error("the file is empty");
  if (bytes.starts_with("\xFF\xD8")) return detail::decode_jpeg(bytes, options.color);
  if (!bytes.starts_with("\x89PNG")) throw Error("the file is neither a JPEG nor a PNG");
  if (auto image = detail::decode_plain_png(bytes, options.color)) return std::move(*image);
  return detail::decode_png(bytes, options.color);
}

Image load_image(const File& file, const DecodeOptions& options) {
  const std::string bytes = detail::read_file(file.path, std::size_t{1} << 30U);
  try {
    return decoded(bytes, options);
  } catch (const Error& error) {
    throw Error(file.path + ": " + error.cause(), error.hint());
  }
}

}  // namespace millstream
