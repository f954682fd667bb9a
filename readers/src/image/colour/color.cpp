#include "millstream/readers/color.hpp"

#include <array>
#include <opencv2/imgproc.hpp>
#include <utility>

#include "image/geometry/scene.hpp"
#include "image/mat.hpp"
#include "image/settings.hpp"

namespace millstream {

ImageTransform color_jitter(const ColorJitterOptions& options, std::string field) {
  using namespace detail;
  check_setting("color_jitter", "brightness", options.brightness, 0, 1000);
  check_setting("color_jitter", "contrast", options.contrast, 0, 1000);
  check_setting("color_jitter", "saturation", options.saturation, 0, 1000);
  check_setting("color_jitter", "hue", options.hue, -0.5, 0.5);
  const std::string version = version_of(setting(options.brightness), setting(options.contrast),
                                         setting(options.saturation), setting(options.hue));
  const auto work = [options](Scene& scene, Random& random) {
    std::array<std::pair<Adjustment, double>, 4> steps{{
        {Adjustment::brightness, drawn(options.brightness, random)},
        {Adjustment::contrast, drawn(options.contrast, random)},
        {Adjustment::saturation, drawn(options.saturation, random)},
        {Adjustment::hue, drawn(options.hue, random)},
    }};
    for (std::size_t last = steps.size() - 1; last > 0; --last)
      std::swap(steps[last], steps[random.below(last + 1)]);
    for (const auto& [adjustment, amount] : steps) {
      const double neutral = adjustment == Adjustment::hue ? 0 : 1;
      if (amount != neutral) scene.image = adjusted(std::move(scene.image), adjustment, amount);
    }
  };
  return {{"color_jitter", version}, true, {std::move(field)}, work};
}

ImageTransform grayscale(Color color, std::string field) {
  const auto work = [color](detail::Scene& scene, Random&) {
    scene.image = converted(converted(std::move(scene.image), Color::gray), color);
  };
  return {{"grayscale", detail::version_of(color)}, false, {std::move(field)}, work};
}

ImageTransform random_grayscale(double probability, std::string field) {
  const auto work = [](detail::Scene& scene, Random&) {
    const Color color = scene.image.color;
    scene.image = converted(converted(std::move(scene.image), Color::gray), color);
  };
  return random_apply(probability,
                      {{"random_grayscale", detail::version_of()}, false, {std::move(field)}, work});
}

ImageTransform gaussian_blur(const BlurOptions& options, std::string field) {
  using namespace detail;
  for (const int side : {options.width, options.height}) {
    require(side % 2 == 1 && side < 1000,
            "gaussian_blur: the kernel's width and height must be odd, and from 1 to 999");
  }
  check_setting("gaussian_blur", "sigma", options.sigma, 0.001, 1000);
  const auto work = [options](Scene& scene, Random& random) {
    // On bytes, OpenCV works in fixed point, and gives the same result on every processor.
    const cv::Mat pixels = as_mat(scene.image);
    cv::GaussianBlur(pixels, pixels, {options.width, options.height}, drawn(options.sigma, random));
  };
  return {{"gaussian_blur", version_of(options.width, options.height, setting(options.sigma))},
          varies(options.sigma),
          {std::move(field)},
          work};
}

}  // namespace millstream
