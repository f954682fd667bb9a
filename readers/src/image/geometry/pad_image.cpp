#include "millstream/readers/pad_image.hpp"

#include <algorithm>

#include "image/geometry/scene.hpp"
#include "image/mat.hpp"
#include "image/settings.hpp"

namespace millstream {
namespace detail {
namespace {

/// Checks the padding, and gives its part of a version.
std::string padding_setting(const char* stage, const Padding& padding) {
  for (const int side : {padding.left, padding.top, padding.right, padding.bottom})
    check_setting(stage, "the padding", side, 0, Image::most_pixels);
  return version_of(padding.left, padding.top, padding.right, padding.bottom, padding.mode,
                    setting(padding.fill));
}

Extent padded_extent(Extent extent, const Padding& padding) {
  return checked_extent(extent.width + padding.left + padding.right,
                        extent.height + padding.top + padding.bottom);
}

/// Shows `part` of the padded image, without making the rest.
void show_padded(Scene& scene, const Padding& padding, const Rectangle<int>& part) {
  Warp warp = translation(padding.left - part.x, padding.top - part.y, {part.width, part.height});
  warp.padding = padding.mode;
  scene.move(warp, Interpolation::nearest, padding.fill);
}

}  // namespace
}  // namespace detail

ImageTransform pad_image(const Padding& padding, ImageFields fields) {
  using namespace detail;
  const auto work = [padding](Scene& scene, Random&) {
    const Extent padded = padded_extent(scene.extent(), padding);
    show_padded(scene, padding, {0, 0, padded.width, padded.height});
  };
  return {{"pad_image", padding_setting("pad_image", padding)}, false, std::move(fields), work};
}

ImageTransform random_crop(const PaddedCropOptions& options, ImageFields fields) {
  using namespace detail;
  check_target("random_crop", options.width, options.height);
  const std::string version = version_of(
      options.width, options.height, padding_setting("random_crop", options.padding), options.pad_if_needed);
  const auto work = [options](Scene& scene, Random& random) {
    const Extent padded = padded_extent(scene.extent(), options.padding);
    if (!options.pad_if_needed && (padded.width < options.width || padded.height < options.height)) {
      throw Error(fmt::format("the image is {}x{} with its padding, too small for a crop of {}x{}",
                              padded.width, padded.height, options.width, options.height),
                  "resize it first, or set pad_if_needed");
    }
    // A side that is too short lies anywhere within the crop, which then starts before it.
    const auto start = [&random](int spare) {
      return std::min(spare, 0) + static_cast<int>(random.below(std::abs(spare) + 1));
    };
    show_padded(scene, options.padding,
                {start(padded.width - options.width), start(padded.height - options.height), options.width,
                 options.height});
  };
  return {{"random_crop", version}, true, std::move(fields), work};
}

}  // namespace millstream
