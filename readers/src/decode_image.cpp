#include "millstream/readers/decode_image.hpp"

#include <fstream>
#include <utility>

#include "codecs/codecs.hpp"

namespace millstream {

namespace {

bool is_jpeg(std::string_view bytes) { return bytes.starts_with("\xFF\xD8"); }
bool is_png(std::string_view bytes) { return bytes.starts_with("\x89PNG"); }

template <class Decode>
Image naming(const FileBytes& file, const Decode& decode) {
  try {
    return decode();
  } catch (const Error& error) {
    throw Error(file.path + ": " + error.cause(), error.hint());
  }
}

}  // namespace

bool detail::starts_like_an_image(const File& file) {
  std::string start(4, '\0');
  std::ifstream(file.path, std::ios::binary).read(start.data(), std::ssize(start));
  return is_jpeg(start) || is_png(start);
}

Image decoded(std::string_view bytes, const DecodeOptions& options) {
  if (bytes.empty()) throw Error("the file is empty");
  if (is_jpeg(bytes)) return detail::decode_jpeg(bytes, options.color);
  if (!is_png(bytes)) throw Error("the file is neither a JPEG nor a PNG");
  if (auto image = detail::decode_plain_png(bytes, options.color)) return std::move(*image);
  return detail::decode_png(bytes, options.color);
}

Image detail::decode_file(const FileBytes& file, Color color) {
  return naming(file, [&] { return decoded(file.contents, {color}); });
}

Image detail::decode_file(const FileBytes& file, Color color, const std::function<Plan(Extent)>& plan_for) {
  return naming(file, [&] {
    if (is_jpeg(file.contents)) return decode_jpeg(file.contents, color, plan_for);
    Image image = decoded(file.contents, {color});
    const Plan plan = plan_for(extent_of(image));
    return applied(std::move(image), plan);
  });
}

Image load_image(const File& file, const DecodeOptions& options) {
  return detail::decode_file(load_file(file), options.color);
}

}  // namespace millstream
