#include "millstream/readers/augment.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <variant>

#include "image/geometry/scene.hpp"
#include "image/settings.hpp"
#include "millstream/readers/color.hpp"

namespace millstream {
namespace detail {
namespace {

struct Recolouring {
  Adjustment adjustment;
  double amount = 0;
};

/// One step of a policy, with its parameters drawn. The first alternative leaves the image as it is.
using AugmentStep = std::variant<std::monostate, Warp, Recolouring>;

void take_step(Scene& scene, const AugmentStep& step, Interpolation interpolation, Rgb fill) {
  if (const auto* warp = std::get_if<Warp>(&step)) scene.move(*warp, interpolation, fill);
  if (const auto* change = std::get_if<Recolouring>(&step))
    scene.image = adjusted(std::move(scene.image), change->adjustment, change->amount);
}

template <std::size_t Count>
AugmentStep one_of(const std::array<AugmentStep, Count>& steps, Random& random) {
  return steps[random.below(Count)];
}

double random_sign(Random& random) { return random.below(2) == 0 ? 1 : -1; }

/// The policies shear about the top left corner.
Warp shear_across(double slope, Extent extent) { return {{1, slope, 0, 0, 1, 0}, extent}; }
Warp shear_down(double slope, Extent extent) { return {{1, 0, 0, slope, 1, 0}, extent}; }

/// What the operations of a torchvision policy do at the greatest magnitude.
struct FullStrength {
  double slope;
  double pixels_across;
  double pixels_down;
  double degrees;
  double enhancement;
  double bits_dropped;
};

AugmentStep torchvision_step(const FullStrength& full, int magnitude, int bins, Extent extent,
                             Random& random) {
  using enum Adjustment;
  const auto part_of = [&](double whole) { return whole * magnitude / (bins - 1); };
  const double sign = random_sign(random);
  const double factor = 1 + sign * part_of(full.enhancement);
  return one_of<14>({std::monostate(),                                                        //
                     shear_across(sign * part_of(full.slope), extent),                        //
                     shear_down(sign * part_of(full.slope), extent),                          //
                     translation(sign * std::floor(part_of(full.pixels_across)), 0, extent),  //
                     translation(0, sign * std::floor(part_of(full.pixels_down)), extent),    //
                     rotation(sign * part_of(full.degrees), extent),                          //
                     Recolouring{brightness, factor},                                         //
                     Recolouring{saturation, factor},                                         //
                     Recolouring{contrast, factor},                                           //
                     Recolouring{sharpness, factor},                                          //
                     Recolouring{posterize, 8 - std::nearbyint(part_of(full.bits_dropped))},  //
                     Recolouring{solarize, 255 - part_of(255)},                               //
                     Recolouring{autocontrast},                                               //
                     Recolouring{equalize}},
                    random);
}

/// The share of its full strength that one operation has. It may exceed 1.
double timm_strength(const TimmRandAugmentOptions& options, Random& random) {
  const double magnitude = std::isinf(options.magnitude_deviation)
                               ? random.uniform(0, options.magnitude)
                               : options.magnitude + options.magnitude_deviation * random.normal();
  return std::clamp(magnitude, 0.0, options.max_magnitude) / 10;
}

AugmentStep timm_step(const TimmRandAugmentOptions& options, Extent extent, Random& random) {
  using enum Adjustment;
  const double strength = timm_strength(options, random);
  const double either_way = random_sign(random) * strength;
  const double factor = options.increasing ? std::max(1 + either_way * 0.9, 0.1) : strength * 1.8 + 0.1;
  // Posterizing and solarizing do less at a greater setting.
  const auto setting_up_to = [&](double most) {
    const double part = std::floor(strength * most);
    return options.increasing ? most - part : part;
  };
  return one_of<15>({shear_across(either_way * 0.3, extent),                                  //
                     shear_down(either_way * 0.3, extent),                                    //
                     translation(either_way * 0.45 * extent.width, 0, extent),                //
                     translation(0, either_way * 0.45 * extent.height, extent),               //
                     rotation(either_way * 30, extent),                                       //
                     Recolouring{brightness, factor},                                         //
                     Recolouring{saturation, factor},                                         //
                     Recolouring{contrast, factor},                                           //
                     Recolouring{sharpness, factor},                                          //
                     Recolouring{posterize, std::clamp(setting_up_to(4), 0.0, 8.0)},          //
                     Recolouring{solarize, std::clamp(setting_up_to(256), 0.0, 256.0)},       //
                     Recolouring{solarize_add, std::min(std::floor(strength * 110), 128.0)},  //
                     Recolouring{autocontrast},                                               //
                     Recolouring{equalize},                                                   //
                     Recolouring{invert}},
                    random);
}

}  // namespace
}  // namespace detail

ImageTransform trivial_augment(const TrivialAugmentOptions& options, ImageFields fields) {
  using namespace detail;
  const char* const stage = "trivial_augment";
  check_setting(stage, "the number of magnitude bins", options.magnitude_bins, 2, unbounded);
  check_warp_filter(stage, options.interpolation);
  const auto work = [options](Scene& scene, Random& random) {
    constexpr FullStrength full{0.99, 32, 32, 135, 0.99, 6};
    const auto magnitude = static_cast<int>(random.below(options.magnitude_bins));
    take_step(scene, torchvision_step(full, magnitude, options.magnitude_bins, scene.extent(), random),
              options.interpolation, options.fill);
  };
  const std::string version =
      version_of(options.magnitude_bins, options.interpolation, setting(options.fill));
  return {{stage, version}, true, std::move(fields), work};
}

ImageTransform rand_augment(const RandAugmentOptions& options, ImageFields fields) {
  using namespace detail;
  const char* const stage = "rand_augment";
  check_setting(stage, "the number of operations", options.operations, 0, 1000);
  check_setting(stage, "the number of magnitude bins", options.magnitude_bins, 2, unbounded);
  check_setting(stage, "the magnitude", options.magnitude, 0, options.magnitude_bins - 1);
  check_warp_filter(stage, options.interpolation);
  const auto work = [options](Scene& scene, Random& random) {
    const Extent extent = scene.extent();
    const FullStrength full{0.3, 150.0 / 331 * extent.width, 150.0 / 331 * extent.height, 30, 0.9, 4};
    for (int n = 0; n < options.operations; ++n) {
      take_step(scene, torchvision_step(full, options.magnitude, options.magnitude_bins, extent, random),
                options.interpolation, options.fill);
    }
  };
  const std::string version = version_of(options.operations, options.magnitude, options.magnitude_bins,
                                         options.interpolation, setting(options.fill));
  return {{stage, version}, true, std::move(fields), work};
}

ImageTransform timm_rand_augment(const TimmRandAugmentOptions& options, ImageFields fields) {
  using namespace detail;
  const char* const stage = "timm_rand_augment";
  check_setting(stage, "the number of operations", options.operations, 0, 1000);
  for (const double magnitude : {options.magnitude, options.max_magnitude})
    check_setting(stage, "a magnitude", magnitude, 0, 1000);
  require(options.magnitude_deviation >= 0, "timm_rand_augment: the deviation must be at least 0");
  check_setting(stage, "the probability", options.probability, 0, 1);
  if (options.interpolation) check_warp_filter(stage, *options.interpolation);
  const auto work = [options](Scene& scene, Random& random) {
    for (int n = 0; n < options.operations; ++n) {
      if (random.uniform() >= options.probability) continue;
      const Interpolation either = random.below(2) == 0 ? Interpolation::linear : Interpolation::cubic;
      take_step(scene, timm_step(options, scene.extent(), random), options.interpolation.value_or(either),
                options.fill);
    }
  };
  const std::string version = version_of(
      options.operations, options.magnitude, options.magnitude_deviation, options.max_magnitude,
      options.probability, options.increasing,
      options.interpolation ? static_cast<int>(*options.interpolation) : -1, setting(options.fill));
  return {{stage, version}, true, std::move(fields), work};
}

}  // namespace millstream
