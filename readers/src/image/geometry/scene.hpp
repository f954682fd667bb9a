#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "image/geometry/warp.hpp"
#include "millstream/readers/image_transform.hpp"

namespace millstream::detail {

/// An image that a transform is working on. It notes each change of geometry, for masks and boxes to follow.
class Scene {
 public:
  explicit Scene(Image given) : image(std::move(given)), original_(extent_of(image)) {}

  Extent extent() const { return extent_of(image); }

  void move(const Warp& warp, Interpolation interpolation = Interpolation::nearest, Rgb fill = {});
  void move(const Plan& plan);

  /// Each of these gives the field's value after the same moves, or throws an Error that names the field.
  FieldValue moved_mask(const FieldValue& mask, std::string_view field, int fill) const;
  FieldValue moved_boxes(const FieldValue& boxes, std::string_view field) const;

  Image image;

 private:
  Extent original_;
  std::vector<Warp> warps_;
};

}  // namespace millstream::detail
