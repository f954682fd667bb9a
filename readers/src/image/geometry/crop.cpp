#include "millstream/readers/crop.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "image/geometry/scene.hpp"
#include "image/mat.hpp"

namespace millstream {
namespace {

using detail::Extent;
using detail::Region;

/// Halves go to the even neighbour, as in Python, so that the regions are torchvision's.
double nearest(double value) { return std::nearbyint(value); }

Region random_region(const RandomCropOptions& options, Extent stored, Random& random) {
  const Region all = whole(stored);
  const auto up_to = [&random](double most) {
    return static_cast<double>(random.below(static_cast<std::uint64_t>(most) + 1));
  };
  for (int attempt = 0; attempt < 10; ++attempt) {
    const double area = all.width * all.height * random.uniform(options.min_area, options.max_area);
    const double aspect =
        std::exp(random.uniform(std::log(options.min_aspect), std::log(options.max_aspect)));
    const double width = nearest(std::sqrt(area * aspect));
    const double height = nearest(std::sqrt(area / aspect));
    if (width < 1 || width > all.width || height < 1 || height > all.height) continue;
    const double y = up_to(all.height - height);
    const double x = up_to(all.width - width);
    return {x, y, width, height};
  }
  // The largest central region whose aspect is allowed.
  const double width = std::clamp(nearest(all.height * options.max_aspect), 1.0, all.width);
  const double height = std::clamp(nearest(all.width / options.min_aspect), 1.0, all.height);
  return {std::floor((all.width - width) / 2), std::floor((all.height - height) / 2), width, height};
}

}  // namespace

void CenterCropOptions::check() const { detail::check_target("center_crop", width, height); }

void RandomCropOptions::check() const {
  detail::check_target("random_resized_crop", width, height);
  detail::require(0 < min_area && min_area <= max_area && max_area <= 1,
                  "random_resized_crop: the areas must lie above 0 and up to 1, the least first");
  detail::require(0 < min_aspect && min_aspect <= max_aspect && std::isfinite(max_aspect),
                  "random_resized_crop: the aspects must lie above 0, the least first");
}

detail::Plan detail::plan(const CenterCropOptions& options, Extent stored) {
  const int width = std::min(options.width, stored.width);
  const int height = std::min(options.height, stored.height);
  Region region = whole({width, height});
  region.x = nearest((stored.width - width) / 2.0);
  region.y = nearest((stored.height - height) / 2.0);
  return {.region = region,
          .place = {(options.width - width) / 2, (options.height - height) / 2, width, height},
          .canvas = {options.width, options.height},
          .fill = options.fill};
}

detail::Plan detail::plan(const RandomCropOptions& options, Extent stored, Random& random) {
  const Region region = random_region(options, stored, random);
  const auto either = [&random] {
    return random.below(2) == 0 ? Interpolation::linear : Interpolation::cubic;
  };
  return {.region = region,
          .place = {0, 0, options.width, options.height},
          .canvas = {options.width, options.height},
          .interpolation = options.random_interpolation ? either() : options.interpolation,
          .antialias = options.antialias};
}

std::string detail::settings_of(const CenterCropOptions& options) {
  const auto& [width, height, fill] = options;
  return version_of(width, height, fill);
}

std::string detail::settings_of(const RandomCropOptions& options) {
  const auto& [width, height, interpolation, min_area, max_area, min_aspect, max_aspect, antialias,
               random_interpolation] = options;
  std::string settings =
      version_of(width, height, interpolation, min_area, max_area, min_aspect, max_aspect, antialias);
  if (random_interpolation) add_setting(settings, "either");
  return settings;
}

Image center_cropped(Image image, const CenterCropOptions& options) {
  options.check();
  const detail::Plan plan = detail::plan(options, detail::extent_of(image));
  return applied(std::move(image), plan);
}

Image random_resized_cropped(Image image, const RandomCropOptions& options, Random& random) {
  options.check();
  const detail::Plan plan = detail::plan(options, detail::extent_of(image), random);
  return applied(std::move(image), plan);
}

ImageTransform center_crop(const CenterCropOptions& options, ImageFields fields) {
  options.check();
  return {{"center_crop", detail::settings_of(options)},
          false,
          std::move(fields),
          [options](detail::Scene& scene, Random&) { scene.move(detail::plan(options, scene.extent())); }};
}

ImageTransform random_resized_crop(const RandomCropOptions& options, ImageFields fields) {
  options.check();
  return {{"random_resized_crop", detail::settings_of(options)},
          true,
          std::move(fields),
          [options](detail::Scene& scene, Random& random) {
            scene.move(detail::plan(options, scene.extent(), random));
          }};
}

}  // namespace millstream
