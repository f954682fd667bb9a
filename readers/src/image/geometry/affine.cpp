#include "millstream/readers/affine.hpp"

#include <cmath>
#include <numbers>

#include "image/extent.hpp"
#include "image/geometry/scene.hpp"
#include "image/settings.hpp"

namespace millstream {
namespace detail {
namespace {

using Point = std::array<double, 2>;

/// One draw of an affine transform. Angles are in degrees.
struct AffineDraw {
  double clockwise = 0;
  Point move{};
  double scale = 1;
  double shear_x = 0;
  double shear_y = 0;
};

Point middle_of(Extent extent) { return {extent.width / 2.0, extent.height / 2.0}; }

/// A point is sheared across, then down, then turned and scaled, all about `center`, and at last moved.
Warp affine_warp(const AffineDraw& draw, Point center, Extent canvas) {
  constexpr double radians = std::numbers::pi / 180;
  const double cosine = std::cos(draw.clockwise * radians) / draw.scale;
  const double sine = std::sin(draw.clockwise * radians) / draw.scale;
  const double across = std::tan(draw.shear_x * radians);
  const double down = std::tan(draw.shear_y * radians);

  // The matrix leads back to the source, so it undoes these in the opposite order.
  Warp warp{.canvas = canvas};
  auto& m = warp.matrix;
  m[3] = down * cosine - sine;
  m[4] = down * sine + cosine;
  m[0] = cosine + across * m[3];
  m[1] = sine + across * m[4];
  const Point moved{center[0] + draw.move[0], center[1] + draw.move[1]};
  m[2] = center[0] - m[0] * moved[0] - m[1] * moved[1];
  m[5] = center[1] - m[3] * moved[0] - m[4] * moved[1];
  return warp;
}

/// A rotation about the middle, onto a canvas of the size that Pillow gives it.
Warp expanded_rotation(double degrees, Extent extent) {
  const auto m = rotation(degrees, extent).matrix;
  const auto side = [degrees](double before, double covered) {
    // Pillow makes quarter turns exactly, and otherwise keeps the result on the source's grid.
    if (std::fmod(degrees, 90) == 0) return std::llround(covered);
    return std::llround(std::ceil((before + covered) / 2) - std::floor((before - covered) / 2));
  };
  const Extent canvas =
      checked_extent(side(extent.width, std::abs(m[0]) * extent.width + std::abs(m[1]) * extent.height),
                     side(extent.height, std::abs(m[3]) * extent.width + std::abs(m[4]) * extent.height));
  const Point move{(canvas.width - extent.width) / 2.0, (canvas.height - extent.height) / 2.0};
  return affine_warp({.clockwise = -degrees, .move = move}, middle_of(extent), canvas);
}

/// Checks the centre, and gives its part of a version.
std::string center_setting(const char* stage, const std::optional<Point>& center) {
  if (!center) return "middle";
  for (const double place : *center) check_setting(stage, "the center", place, -unbounded, unbounded);
  return fmt::format("{},{}", center->front(), center->back());
}

}  // namespace

Warp rotation(double degrees, Extent extent) {
  return affine_warp({.clockwise = -degrees}, middle_of(extent), extent);
}

}  // namespace detail

ImageTransform random_rotation(const RotationOptions& options, ImageFields fields) {
  using namespace detail;
  const char* const stage = "random_rotation";
  check_setting(stage, "degrees", options.degrees, -unbounded, unbounded);
  check_warp_filter(stage, options.interpolation);
  require(!options.expand || !options.center, "random_rotation: expand goes without a center");
  const std::string version = version_of(setting(options.degrees), options.interpolation, options.expand,
                                         center_setting(stage, options.center), setting(options.fill));
  const auto work = [options](Scene& scene, Random& random) {
    const Extent extent = scene.extent();
    const double degrees = drawn(options.degrees, random);
    const Point center = options.center.value_or(middle_of(extent));
    scene.move(options.expand ? expanded_rotation(degrees, extent)
                              : affine_warp({.clockwise = -degrees}, center, extent),
               options.interpolation, options.fill);
  };
  return {{stage, version}, varies(options.degrees), std::move(fields), work};
}

ImageTransform random_affine(const AffineOptions& options, ImageFields fields) {
  using namespace detail;
  const char* const stage = "random_affine";
  check_setting(stage, "degrees", options.degrees, -unbounded, unbounded);
  for (const double share : {options.translate_x, options.translate_y})
    check_setting(stage, "translate", share, 0, 1);
  check_setting(stage, "scale", options.scale, 0.001, 1000);
  for (const Interval shear : {options.shear_x, options.shear_y})
    check_setting(stage, "shear", shear, -89, 89);
  check_warp_filter(stage, options.interpolation);
  const std::string version =
      version_of(setting(options.degrees), options.translate_x, options.translate_y, setting(options.scale),
                 setting(options.shear_x), setting(options.shear_y), options.interpolation,
                 center_setting(stage, options.center), setting(options.fill));
  const auto work = [options](Scene& scene, Random& random) {
    const Extent extent = scene.extent();
    const auto move = [&random](double most) { return std::nearbyint(random.uniform(-most, most)); };
    const AffineDraw draw{
        .clockwise = drawn(options.degrees, random),
        .move = {move(options.translate_x * extent.width), move(options.translate_y * extent.height)},
        .scale = drawn(options.scale, random),
        .shear_x = drawn(options.shear_x, random),
        .shear_y = drawn(options.shear_y, random)};
    scene.move(affine_warp(draw, options.center.value_or(middle_of(extent)), extent), options.interpolation,
               options.fill);
  };
  return {{stage, version}, true, std::move(fields), work};
}

}  // namespace millstream
