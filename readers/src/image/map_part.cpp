#include "millstream/readers/detail/map_part.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

namespace millstream::detail {
namespace {

Image image_in_tensor(const Tensor& pixels, std::string_view field) {
  const Shape& shape = pixels.shape();
  const bool gray = shape.size() == 2 || (shape.size() == 3 && shape[2] == 1);
  const bool rgb = shape.size() == 3 && shape[2] == 3;
  if (pixels.dtype() != DType::uint8 || (!gray && !rgb)) {
    throw Error(fmt::format(
        "field '{}' holds {} {}, but an image is uint8 [height, width] or [height, width, 1 or 3]", field,
        to_string(pixels.dtype()), to_string(shape)));
  }
  Image image = Image::blank(shape[1], shape[0], gray ? Color::gray : Color::rgb);
  std::ranges::copy(pixels.values<std::uint8_t>(), image.pixels.begin());
  return image;
}

}  // namespace

std::string version_on(const std::string& field, const std::string& version) {
  return field == image_field ? version : fmt::format("{} on {}", version, field);
}

void expect_no_field(const std::string& stage, const std::string& field, const char* usual) {
  if (field == usual) return;
  throw std::invalid_argument(fmt::format(
      "{}: the samples have no field '{}', since they are not records; see to_record", stage, field));
}

template <>
Image input_in<Image>(FieldValue& value, std::string_view field) {
  if (auto* image = value.get_if<Image>()) return std::move(*image);
  if (const auto* pixels = value.get_if<Tensor>()) return image_in_tensor(*pixels, field);
  refuse_field(field, value, "an image");
}

}  // namespace millstream::detail
