#include <nanobind/stl/tuple.h>

#include <tuple>

#include "binding.hpp"
#include "millstream/pipeline/map.hpp"
#include "millstream/readers/affine.hpp"
#include "millstream/readers/augment.hpp"
#include "millstream/readers/color.hpp"
#include "millstream/readers/crop.hpp"
#include "millstream/readers/decode_image.hpp"
#include "millstream/readers/distort.hpp"
#include "millstream/readers/erase.hpp"
#include "millstream/readers/flip.hpp"
#include "millstream/readers/mixup.hpp"
#include "millstream/readers/normalize.hpp"
#include "millstream/readers/pad_image.hpp"
#include "millstream/readers/resize.hpp"

namespace millstream::python {
namespace {

using Text = const std::string&;
using Bounds = std::array<double, 2>;
using HeightAndWidth = std::array<int, 2>;
using Moved = std::tuple<std::string, std::vector<std::string>, std::vector<std::string>, int>;

Interval interval_of(Bounds bounds) { return {bounds[0], bounds[1]}; }

ImageFields fields_of(const Moved& moved) { return std::make_from_tuple<ImageFields>(moved); }

Interpolation filter_named(Text stage, Text name) {
  if (name == "bilinear") return Interpolation::linear;
  if (name == "bicubic") return Interpolation::cubic;
  return choice<Interpolation>(stage + ": interpolation", name, {"linear", "cubic", "area", "nearest"});
}

Padding padding_of(Text stage, std::array<int, 4> sides, Text mode, Rgb fill) {
  const auto named =
      choice<PaddingMode>(stage + ": padding_mode", mode, {"constant", "edge", "reflect", "symmetric"});
  return {sides[0], sides[1], sides[2], sides[3], named, fill};
}

/// Adds `stage(field)` for an image alone, which may then be decoded in part, and otherwise `stage(fields)`.
template <class Stage>
Records moving(const Records& input, const Moved& moved, const Stage& stage) {
  const ImageFields fields = fields_of(moved);
  return fields.masks.empty() && fields.boxes.empty() ? input | stage(fields.image) : input | stage(fields);
}

void bind_sizes(nb::module_& module) {
  module.def("resize", [](const Records& input, HeightAndWidth size, int shorter_side, int max_side,
                          Text filter, bool antialias, Text fit, std::uint8_t fill, const Moved& moved) {
    const ResizeOptions options{.width = size[1],
                                .height = size[0],
                                .interpolation = filter_named("resize", filter),
                                .shorter_side = shorter_side,
                                .fit = choice<Fit>("resize: fit", fit, {"stretch", "center", "start"}),
                                .fill = fill,
                                .antialias = antialias,
                                .max_side = max_side};
    return moving(input, moved, [&](const auto& fields) { return resize(options, fields); });
  });
  module.def("center_crop",
             [](const Records& input, HeightAndWidth size, std::uint8_t fill, const Moved& moved) {
               const CenterCropOptions options{size[1], size[0], fill};
               return moving(input, moved, [&](const auto& fields) { return center_crop(options, fields); });
             });
  module.def("random_resized_crop", [](const Records& input, HeightAndWidth size, Bounds area, Bounds aspect,
                                       Text filter, bool antialias, const Moved& moved) {
    const bool either = filter == "random";
    const RandomCropOptions options{
        size[1],   size[0],   either ? Interpolation::linear : filter_named("random_resized_crop", filter),
        area[0],   area[1],   aspect[0],
        aspect[1], antialias, either};
    return moving(input, moved, [&](const auto& fields) { return random_resized_crop(options, fields); });
  });
  module.def("random_crop", [](const Records& input, HeightAndWidth size, std::array<int, 4> sides,
                               bool pad_if_needed, Rgb fill, Text mode, const Moved& moved) {
    const Padding padding = padding_of("random_crop", sides, mode, fill);
    return input | random_crop({size[1], size[0], padding, pad_if_needed}, fields_of(moved));
  });
  module.def("pad_image",
             [](const Records& input, std::array<int, 4> sides, Rgb fill, Text mode, const Moved& moved) {
               return input | pad_image(padding_of("pad_image", sides, mode, fill), fields_of(moved));
             });
}

void bind_moves(nb::module_& module) {
  module.def("random_flip", [](const Records& input, double p, const Moved& moved) {
    return moving(input, moved, [&](const auto& fields) { return random_flip(p, fields); });
  });
  module.def("random_vertical_flip", [](const Records& input, double p, const Moved& moved) {
    return input | random_vertical_flip(p, fields_of(moved));
  });
  module.def("random_rotation", [](const Records& input, Bounds degrees, Text filter, bool expand,
                                   std::optional<Bounds> center, Rgb fill, double p, const Moved& moved) {
    const RotationOptions options{interval_of(degrees), filter_named("random_rotation", filter), expand,
                                  center, fill};
    return input | random_apply(p, random_rotation(options, fields_of(moved)));
  });
  module.def("random_affine", [](const Records& input, Bounds degrees, Bounds translate, Bounds scale,
                                 Bounds shear_x, Bounds shear_y, Text filter, std::optional<Bounds> center,
                                 Rgb fill, double p, const Moved& moved) {
    const AffineOptions options{interval_of(degrees),
                                translate[0],
                                translate[1],
                                interval_of(scale),
                                interval_of(shear_x),
                                interval_of(shear_y),
                                filter_named("random_affine", filter),
                                center,
                                fill};
    return input | random_apply(p, random_affine(options, fields_of(moved)));
  });
  module.def("random_distort", [](const Records& input, std::array<double, 10> limits, Text field) {
    return input | random_distort(std::make_from_tuple<DistortOptions>(limits), field);
  });
}

void bind_colors(nb::module_& module) {
  module.def("adjust", [](const Records& input, Text kind, double amount, double p, Text field) {
    const auto adjustment =
        choice<Adjustment>("adjust: the kind", kind,
                           {"brightness", "contrast", "saturation", "hue", "sharpness", "posterize",
                            "solarize", "solarize_add", "autocontrast", "equalize", "invert"});
    return input | random_apply(p, adjust(adjustment, amount, field));
  });
  module.def("color_jitter", [](const Records& input, Bounds brightness, Bounds contrast, Bounds saturation,
                                Bounds hue, double p, Text field) {
    const ColorJitterOptions options{interval_of(brightness), interval_of(contrast), interval_of(saturation),
                                     interval_of(hue)};
    return input | random_apply(p, color_jitter(options, field));
  });
  module.def("grayscale", [](const Records& input, int channels, Text field) {
    return input |
           grayscale(choice<Color>("grayscale: channels", std::to_string(channels), {"1", "3"}), field);
  });
  module.def("random_grayscale",
             [](const Records& input, double p, Text field) { return input | random_grayscale(p, field); });
  module.def("gaussian_blur", [](const Records& input, std::array<int, 2> kernel, Bounds sigma, double p,
                                 Text field) {
    return input | random_apply(p, gaussian_blur({kernel[0], kernel[1], interval_of(sigma)}, field));
  });
}

void bind_policies(nb::module_& module) {
  module.def("trivial_augment", [](const Records& input, int bins, Text filter, Rgb fill,
                                   const Moved& moved) {
    return input | trivial_augment({bins, filter_named("trivial_augment", filter), fill}, fields_of(moved));
  });
  module.def("rand_augment", [](const Records& input, int operations, int magnitude, int bins, Text filter,
                                Rgb fill, const Moved& moved) {
    const RandAugmentOptions options{operations, magnitude, bins, filter_named("rand_augment", filter), fill};
    return input | rand_augment(options, fields_of(moved));
  });
  module.def("timm_rand_augment", [](const Records& input, int operations, double magnitude, double deviation,
                                     double most, double p, bool increasing, Text filter, Rgb fill,
                                     const Moved& moved) {
    TimmRandAugmentOptions options{operations, magnitude, deviation, most, p, increasing, std::nullopt, fill};
    if (filter != "random") options.interpolation = filter_named("timm_rand_augment", filter);
    return input | timm_rand_augment(options, fields_of(moved));
  });
}

void bind_floats(nb::module_& module) {
  module.def("normalize", [](const Records& input, const std::vector<float>& mean,
                             const std::vector<float>& deviation, Text layout, Text dtype, Text field) {
    constexpr std::array dtypes{DType::float32, DType::float16, DType::bfloat16};
    const std::size_t place = place_among("normalize: dtype", dtype, {"float32", "float16", "bfloat16"});
    const auto axes = choice<ImageLayout>("normalize: layout", layout, {"hwc", "chw"});
    return input | normalize({mean, deviation, axes, dtypes.at(place)}, field);
  });
  // After `normalize`, leaves its arithmetic to the consumer, who thus gets the same batches in the end.
  module.def("keep_levels", [](const Records& input, Text field) {
    const auto unwrap = [field](Record& record, const Tag&, const detail::Context&) {
      auto sample = detail::input_in<NormalizedImage>(record[field], field);
      if (sample.layout == ImageLayout::chw) {
        record[field] = PlanarImage{std::move(sample.image)};
      } else {
        record[field] = std::move(sample.image);
      }
      return std::move(record);
    };
    return detail::add_map(input, {.name = "keep_levels"}, unwrap,
                           {.transparent = true, .names_no_file = true});
  });
  module.def("channels_first",
             [](const Records& input, Text field) { return input | channels_first(field); });
  module.def("random_erasing", [](const Records& input, double p, Bounds area, Bounds aspect, Text erasure,
                                  const std::vector<float>& value, std::array<int, 2> count, Text field) {
    const auto kind =
        choice<Erasure>("random_erasing: value", erasure, {"numbers", "random", "random_color"});
    return input | random_erasing(
                       {p, area[0], area[1], aspect[0], aspect[1], kind, value, count[0], count[1]}, field);
  });
  module.def("mixup", [](const Batches& input, int classes, double alpha, Text image, Text label) {
    return input | mixup({.classes = classes, .mixup_alpha = alpha, .image = image, .label = label});
  });
  module.def("cutmix", [](const Batches& input, int classes, double alpha, Text image, Text label) {
    return input | cutmix({.classes = classes, .cutmix_alpha = alpha, .image = image, .label = label});
  });
  module.def("mixup_or_cutmix", [](const Batches& input, int classes, double mixup_alpha, double cutmix_alpha,
                                   double p, Text image, Text label) {
    return input | mixup_or_cutmix({classes, mixup_alpha, cutmix_alpha, image, label}, p);
  });
}

}  // namespace

void bind_transforms(nb::module_& module) {
  module.def("decode_image", [](const Records& input, Text color, bool exact, std::optional<Rgb> background,
                                bool like_pillow, Text field) {
    const auto named = choice<Color>("decode_image: color", color, {"gray", "rgb"});
    return input | decode_image({named, exact, background, like_pillow}, field);
  });
  bind_sizes(module);
  bind_moves(module);
  bind_colors(module);
  bind_policies(module);
  bind_floats(module);
}

}  // namespace millstream::python
