#include "millstream/readers/erase.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "image/settings.hpp"

namespace millstream {
namespace {

std::optional<ErasedPatch> random_patch(const Image& image, const EraseOptions& options, int count,
                                        Random& random) {
  for (int attempt = 0; attempt < 10; ++attempt) {
    const double area =
        random.uniform(options.min_area, options.max_area) * image.width * image.height / count;
    const double aspect =
        std::exp(random.uniform(std::log(options.min_aspect), std::log(options.max_aspect)));
    const double width = std::nearbyint(std::sqrt(area / aspect));
    const double height = std::nearbyint(std::sqrt(area * aspect));
    if (width >= image.width || height >= image.height) continue;
    ErasedPatch patch{.width = static_cast<int>(width), .height = static_cast<int>(height)};
    patch.x = static_cast<int>(random.below(image.width - patch.width + 1));
    patch.y = static_cast<int>(random.below(image.height - patch.height + 1));
    return patch;
  }
  return std::nullopt;
}

}  // namespace

void EraseOptions::check() const {
  using detail::check_setting;
  const char* const stage = "random_erasing";
  check_setting(stage, "the probability", probability, 0, 1);
  check_setting(stage, "the area", Interval{min_area, max_area}, 0, 1);
  check_setting(stage, "the aspect", Interval{min_aspect, max_aspect}, 0.001, 1000);
  check_setting(stage, "the count", Interval{1.0 * min_count, 1.0 * max_count}, 1, 1000);
  detail::require(value.size() == 1 || value.size() == 3,
                  "random_erasing: the value takes one number or three");
  for (const float number : value)
    check_setting(stage, "the value", number, -detail::unbounded, detail::unbounded);
}

std::string detail::settings_of(const EraseOptions& options) {
  std::string settings =
      version_of(options.probability, options.min_area, options.max_area, options.min_aspect,
                 options.max_aspect, options.erasure, options.min_count, options.max_count);
  for (const float number : options.value) add_setting(settings, shortest(number));
  return settings;
}

NormalizedImage random_erased(NormalizedImage sample, const EraseOptions& options, Random& random) {
  options.check();
  const std::vector<float>& value = options.value;
  if (std::cmp_less(sample.image.channels(), value.size()))
    throw Error("the image is grey, but the value is for three channels");
  if (random.uniform() >= options.probability) return sample;
  const int count =
      options.min_count + static_cast<int>(random.below(options.max_count - options.min_count + 1));
  for (int n = 0; n < count; ++n) {
    std::optional<ErasedPatch> patch = random_patch(sample.image, options, count, random);
    if (!patch) continue;
    patch->value = {value.front(), value[value.size() / 2], value.back()};
    if (options.erasure == Erasure::random_color)
      std::ranges::generate(patch->value, [&random] { return static_cast<float>(random.normal()); });
    if (options.erasure == Erasure::noise) patch->noise_key = random.bits() | 1U;
    sample.erased.push_back(*patch);
  }
  return sample;
}

}  // namespace millstream
