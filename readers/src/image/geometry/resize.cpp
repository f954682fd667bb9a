#include "millstream/readers/resize.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "image/geometry/scene.hpp"
#include "image/mat.hpp"

namespace millstream {
namespace {

using detail::Extent;

/// The longer side is rounded down, as in torchvision.
Extent with_shorter_side(Extent stored, std::int64_t side, std::int64_t max_side) {
  const int shorter = std::min(stored.width, stored.height);
  const std::int64_t width = side * stored.width / shorter;
  const std::int64_t height = side * stored.height / shorter;
  const std::int64_t longer = std::max(width, height);
  if (max_side == 0 || longer <= max_side) return detail::checked_extent(width, height);
  const std::int64_t narrow = std::max<std::int64_t>(max_side * side / longer, 1);
  return width > height ? detail::checked_extent(max_side, narrow) : detail::checked_extent(narrow, max_side);
}

detail::Rectangle<int> place_on(Extent canvas, Extent stored, Fit fit) {
  if (fit == Fit::stretch) return {0, 0, canvas.width, canvas.height};
  const double scale = std::min(1.0 * canvas.width / stored.width, 1.0 * canvas.height / stored.height);
  const auto scaled = [scale](int side) { return std::max(static_cast<int>(std::lround(side * scale)), 1); };
  const int width = scaled(stored.width);
  const int height = scaled(stored.height);
  if (fit == Fit::start) return {0, 0, width, height};
  return {(canvas.width - width) / 2, (canvas.height - height) / 2, width, height};
}

}  // namespace

void ResizeOptions::check() const {
  detail::require(max_side == 0 || (shorter_side > 0 && max_side >= shorter_side),
                  "resize: a limit on the longer side needs a shorter side that is within it");
  if (shorter_side == 0) return detail::check_target("resize", width, height);
  detail::require(width == 0 && height == 0 && fit == Fit::stretch,
                  "resize: a shorter side goes without a width, a height or a fit");
  detail::check_target("resize", shorter_side, shorter_side);
}

detail::Plan detail::plan(const ResizeOptions& options, Extent stored) {
  const Extent canvas = options.shorter_side > 0
                            ? with_shorter_side(stored, options.shorter_side, options.max_side)
                            : Extent{options.width, options.height};
  return {.region = whole(stored),
          .place = place_on(canvas, stored, options.fit),
          .canvas = canvas,
          .interpolation = options.interpolation,
          .antialias = options.antialias,
          .fill = options.fill};
}

std::string detail::settings_of(const ResizeOptions& options) {
  const auto& [width, height, interpolation, shorter_side, fit, fill, antialias, max_side] = options;
  std::string settings = version_of(width, height, interpolation, shorter_side, fit, fill, antialias);
  if (max_side > 0) add_setting(settings, max_side);
  return settings;
}

Image resized(Image image, const ResizeOptions& options) {
  options.check();
  const detail::Plan plan = detail::plan(options, detail::extent_of(image));
  return applied(std::move(image), plan);
}

ImageTransform resize(const ResizeOptions& options, ImageFields fields) {
  options.check();
  return {{"resize", detail::settings_of(options)},
          false,
          std::move(fields),
          [options](detail::Scene& scene, Random&) { scene.move(detail::plan(options, scene.extent())); }};
}

}  // namespace millstream
