#include "millstream/readers/decode_image.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <utility>

#include "image/codecs/codecs.hpp"
#include "image/codecs/formats.hpp"
#include "image/codecs/module.hpp"
#include "image/codecs/orientation.hpp"
#include "image/geometry/scale.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "millstream/pipeline/detail/module.hpp"

namespace millstream {
namespace detail {
namespace {

using ModuleDecoder = decltype(&millstream_decode_tiff);

ModuleDecoder module_decoder(const char* name) {
  return reinterpret_cast<ModuleDecoder>(
      module_function("codecs", name, "install giflib, libnetpbm, libtiff and libwebp",
                      {"the decoder of GIF, Netpbm, TIFF and WebP",
                       "keep libmillstream_codecs.so beside the other libraries"}));
}

Image decode_in_module(ImageFormat format, std::string_view bytes, const DecodeOptions& options) {
  static const std::map<ImageFormat, ModuleDecoder> decoders{
      {ImageFormat::gif, module_decoder("millstream_decode_gif")},
      {ImageFormat::netpbm, module_decoder("millstream_decode_netpbm")},
      {ImageFormat::tiff, module_decoder("millstream_decode_tiff")},
      {ImageFormat::webp, module_decoder("millstream_decode_webp")}};
  Raster raster;
  decoders.at(format)(bytes, raster);
  const Orientation orientation = format == ImageFormat::webp && !options.like_pillow
                                      ? Orientation::in_webp(bytes)
                                      : Orientation(raster.orientation);
  return orientation.upright(flattened(std::move(raster), options));
}

Image upright_png(std::string_view bytes, const DecodeOptions& options) {
  std::optional<Image> image = decode_plain_png(bytes, options);
  const Orientation orientation = options.like_pillow ? Orientation() : Orientation::in_png(bytes);
  return orientation.upright(image ? std::move(*image) : decode_png(bytes, options));
}

template <class Decode>
auto naming(FileView file, const Decode& decode) {
  try {
    return decode();
  } catch (const Error& error) {
    rethrow_if_run_fault();
    throw Error(fmt::format("{}: {}", file.name, error.cause()), error.hint());
  }
}

}  // namespace

bool starts_like_an_image(const File& file) {
  return recognize_image(first_bytes(file.path, longest_signature)).format != ImageFormat::unknown;
}

std::string decode_version(const DecodeOptions& options) {
  if (options.like_pillow) return version_of(options.color, options.exact, "pillow");
  return version_of(options.color, options.exact,
                    options.background ? fmt::format("{}", fmt::join(*options.background, ",")) : "contrast");
}

template <>
FileView input_in<FileView>(FieldValue& value, std::string_view field) {
  if (const auto* file = value.get_if<FileBytes>()) return *file;
  if (const auto* bytes = value.get_if<SharedBytes>()) return {field, bytes->view()};
  refuse_field(field, value, "bytes");
}

Image decode_file(FileView file, const DecodeOptions& options) {
  return naming(file, [&] { return decoded(file.contents, options); });
}

PlannedImage decode_file(FileView file, const DecodeOptions& options,
                         const std::function<Plan(Extent)>& plan_for) {
  return naming(file, [&] {
    if (recognize_image(file.contents).format == ImageFormat::jpeg) {
      PlanSink sink;
      decode_jpeg(file.contents, options, plan_for, sink);
      return std::move(sink).result();
    }
    Image image = decoded(file.contents, options);
    const Plan plan = plan_for(extent_of(image));
    return PlannedImage{std::move(image), plan};
  });
}

}  // namespace detail

Image decoded(std::string_view bytes, const DecodeOptions& options) {
  using enum detail::ImageFormat;
  if (bytes.empty()) throw Error("the file is empty");
  const auto [format, name] = detail::recognize_image(bytes);
  switch (format) {
    case jpeg:
      return detail::decode_jpeg(bytes, options);
    case png:
      return detail::upright_png(bytes, options);
    case bmp:
      return detail::flattened(detail::decode_bmp(bytes), options);
    case tiff:
    case webp:
    case gif:
    case netpbm:
      return detail::decode_in_module(format, bytes, options);
    case refused:
      throw detail::unsupported(fmt::format("{} files", name));
    case unknown:
      break;
  }
  throw Error("the file is not a JPEG, PNG, BMP, TIFF, WebP, GIF or Netpbm image");
}

Image load_image(const File& file, const DecodeOptions& options) {
  return detail::decode_file(load_file(file), options);
}

}  // namespace millstream
