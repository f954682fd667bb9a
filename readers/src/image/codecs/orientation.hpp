#pragma once

#include <string_view>

#include "millstream/readers/detail/plan.hpp"
#include "millstream/readers/image.hpp"

namespace millstream::detail {

/// Turns a stored picture upright: by exchanging its axes, and then by mirroring.
class Orientation {
 public:
  /// By EXIF's number. Any but 2 to 8 leaves the picture as it is.
  explicit Orientation(unsigned number = 1);

  /// A damaged EXIF block, like a missing one, leaves the picture as it is.
  static Orientation in_exif(std::string_view exif);
  static Orientation in_png(std::string_view file);
  static Orientation in_webp(std::string_view file);

  bool turns() const { return transposes_ || mirrors_x_ || mirrors_y_; }

  Image upright(Image stored) const;
  Extent upright(Extent stored) const;
  /// Where a region of a stored picture of that extent comes to lie.
  Region upright(const Region& region, Extent stored) const;
  /// The inverse of that.
  Region as_stored(const Region& region, Extent stored) const;

 private:
  Region transposed(const Region& region) const;
  Region mirrored(Region region, Extent within) const;

  bool transposes_;
  bool mirrors_x_;
  bool mirrors_y_;
};

}  // namespace millstream::detail
