#include "image/geometry/scene.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <memory>

#include "image/elements.hpp"
#include "millstream/readers/flip.hpp"

namespace millstream::detail {
namespace {

/// The bytes of a mask's pixel that holds `fill` in each channel.
std::vector<std::byte> mask_pixel(DType dtype, std::size_t channels, int fill, std::string_view field) {
  std::vector<std::byte> pixel(channels * size_of(dtype));
  with_element(dtype, [&]<class E>(E) {
    const auto value = static_cast<E>(fill);
    if (as_number(value) != fill)
      throw Error(fmt::format("field '{}' is {}, which cannot hold {}", field, to_string(dtype), fill));
    for (std::size_t at = 0; at < pixel.size(); at += sizeof value)
      std::memcpy(&pixel[at], &value, sizeof value);
  });
  return pixel;
}

/// The mask's height is on `axis`, and its width on the next. Planes come before them, and channels after.
Tensor warped_mask(const Tensor& mask, std::size_t axis, const Warp& warp, std::span<const std::byte> fill) {
  Shape shape = mask.shape();
  const Extent extent{static_cast<int>(shape[axis + 1]), static_cast<int>(shape[axis])};
  shape[axis] = warp.canvas.height;
  shape[axis + 1] = warp.canvas.width;
  const auto moved = std::make_shared<std::vector<std::byte>>(size_of(shape) * size_of(mask.dtype()));
  const auto* source = static_cast<const std::byte*>(mask.data());
  for (std::size_t at = 0; at < moved->size(); at += fill.size() * warp.canvas.width * warp.canvas.height) {
    gather_pixels(source, extent, warp, fill, &(*moved)[at]);
    source += fill.size() * extent.width * extent.height;
  }
  return {{moved, moved->data()}, mask.dtype(), std::move(shape)};
}

/// The upright box around the moved corners, cut to the canvas.
void warp_box(std::span<float> box, const Warp& warp) {
  const auto& m = warp.matrix;
  const double determinant = m[0] * m[4] - m[1] * m[3];
  const bool has_area = box[0] < box[2] && box[1] < box[3];
  std::array<double, 4> xs{};
  std::array<double, 4> ys{};
  for (std::size_t corner = 0; corner < 4; ++corner) {
    const double x = box[2 * (corner % 2)] - m[2];
    const double y = box[1 + 2 * (corner / 2)] - m[5];
    xs[corner] = std::clamp<double>((m[4] * x - m[1] * y) / determinant, 0, warp.canvas.width);
    ys[corner] = std::clamp<double>((m[0] * y - m[3] * x) / determinant, 0, warp.canvas.height);
  }
  box[0] = static_cast<float>(std::ranges::min(xs));
  box[1] = static_cast<float>(std::ranges::min(ys));
  box[2] = static_cast<float>(std::ranges::max(xs));
  box[3] = static_cast<float>(std::ranges::max(ys));
  // A box that has left the image is a line on its edge, to which a turn would give an area again.
  if (!has_area && box[0] < box[2] && box[1] < box[3]) std::ranges::copy(box.first(2), box.begin() + 2);
}

}  // namespace

void Scene::move(const Warp& warp, Interpolation interpolation, Rgb fill) {
  // Beyond this, places would overflow. Only extreme settings reach it.
  const auto& m = warp.matrix;
  const bool bounded = std::abs(m[0]) + std::abs(m[1]) + std::abs(m[3]) + std::abs(m[4]) < 0x1p16 &&
                       std::abs(m[2]) + std::abs(m[5]) < 0x1p44;
  if (!bounded)
    throw Error("the drawn parameters leave nothing of the image",
                "narrow the shear, the scale or the center");
  const bool mirrors = m == std::array<double, 6>{-1, 0, 1.0 * image.width, 0, 1, 0} &&
                       warp.canvas.width == image.width && warp.canvas.height == image.height;
  image = mirrors ? flipped(std::move(image)) : warped(image, warp, interpolation, fill);
  warps_.push_back(warp);
}

void Scene::move(const Plan& plan) {
  image = applied(std::move(image), plan);
  warps_.push_back(warp_of(plan));
}

FieldValue Scene::moved_mask(const FieldValue& mask, std::string_view field, int fill) const {
  if (const auto* image_mask = mask.get_if<Image>()) {
    if (image_mask->width != original_.width || image_mask->height != original_.height) {
      throw Error(fmt::format("field '{}' is {}x{}, but its image is {}x{}", field, image_mask->width,
                              image_mask->height, original_.width, original_.height));
    }
    const auto level = std::to_integer<std::uint8_t>(mask_pixel(DType::uint8, 1, fill, field).front());
    Image moved = *image_mask;
    for (const Warp& warp : warps_)
      moved = warped(moved, warp, Interpolation::nearest, {level, level, level});
    return moved;
  }
  const auto* tensor = mask.get_if<Tensor>();
  if (tensor == nullptr) refuse_field(field, mask, "a mask");
  const Shape& shape = tensor->shape();
  const auto lies_on = [&](std::size_t axis) {
    return axis + 2 <= shape.size() && shape[axis] == original_.height && shape[axis + 1] == original_.width;
  };
  const std::size_t axis = lies_on(1) ? 1 : 0;
  if (shape.size() > 3 || !lies_on(axis)) {
    throw Error(fmt::format("field '{}' is {}, but its image has a height of {} and a width of {}", field,
                            to_string(shape), original_.height, original_.width));
  }
  const std::vector pixel = mask_pixel(tensor->dtype(), shape.size() > axis + 2 ? shape[2] : 1, fill, field);
  Tensor moved = *tensor;
  for (const Warp& warp : warps_) moved = warped_mask(moved, axis, warp, pixel);
  return moved;
}

FieldValue Scene::moved_boxes(const FieldValue& boxes, std::string_view field) const {
  const auto* ragged = boxes.get_if<Ragged>();
  const Tensor* tensor = ragged != nullptr ? &ragged->values : boxes.get_if<Tensor>();
  if (tensor == nullptr) refuse_field(field, boxes, "a tensor of boxes");
  const Shape& shape = tensor->shape();
  if (tensor->size() > 0 && (shape.size() != 2 || shape[1] != 4))
    throw Error(fmt::format("field '{}' is {}, but boxes are [count, 4]", field, to_string(shape)));

  std::vector<float> edges = numbers_in<float>(*tensor);
  for (std::size_t first = 0; first < edges.size(); first += 4) {
    const std::span box = std::span(edges).subspan(first, 4);
    if (box[0] > box[2] || box[1] > box[3] || !std::isfinite(box[2] - box[0] + box[3] - box[1])) {
      throw Error(fmt::format("field '{}' has the box {}, {}, {}, {}", field, box[0], box[1], box[2], box[3]),
                  "give a box as its left, top, right and bottom");
    }
    if (warps_.empty()) warp_box(box, {.canvas = original_});  // It is cut to the image all the same.
    for (const Warp& warp : warps_) warp_box(box, warp);
  }
  const std::int64_t count = std::ssize(edges) / 4;
  Tensor moved = Tensor::from(std::move(edges), {count, 4});
  if (ragged != nullptr) return Ragged{std::move(moved)};
  return moved;
}

}  // namespace millstream::detail
