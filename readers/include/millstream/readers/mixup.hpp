#pragma once

#include <concepts>
#include <string>
#include <utility>

#include "millstream/pipeline/batch.hpp"
#include "millstream/pipeline/reader.hpp"

namespace millstream {

/// The share that each image keeps of itself is drawn once for a batch, from Beta(alpha, alpha).
struct MixupOptions {
  int classes = 0;
  double mixup_alpha = 1;
  double cutmix_alpha = 1;
  /// The column of images: float32, float16 or bfloat16, in either layout.
  std::string image = "image";
  /// The column of labels: integers from 0 to `classes` - 1, or float32 [rows, classes]. It becomes the
  /// latter.
  std::string label = "label";
};

namespace detail {

Reader<Batch> add_mixup(const Reader<Batch>& batches, const std::string& name, const MixupOptions& options,
                        double cutmix_probability);
void check_mixup(const std::string& name, const MixupOptions& options, double cutmix_probability);

inline auto mixup_stage(std::string name, MixupOptions options, double cutmix_probability) {
  check_mixup(name, options, cutmix_probability);
  return [name = std::move(name), options = std::move(options),
          cutmix_probability]<class T>(const Reader<T>& reader) {
    static_assert(std::same_as<T, Batch>, "mixup: it and cutmix must follow batch");
    return add_mixup(reader, name, options, cutmix_probability);
  };
}

}  // namespace detail

/// Blends each image of a batch, and its label, with the one before it, as torchvision's MixUp does.
///
///     images | normalize() | batch(64) | mixup({.classes = 1000, .mixup_alpha = 0.2})
inline auto mixup(MixupOptions options) { return detail::mixup_stage("mixup", std::move(options), 0); }

/// Gives each image of a batch a rectangle of the one before it, and blends their labels by area, as
/// torchvision's CutMix does.
inline auto cutmix(MixupOptions options) { return detail::mixup_stage("cutmix", std::move(options), 1); }

/// Applies `cutmix` to a batch with the given probability, and otherwise `mixup`.
inline auto mixup_or_cutmix(MixupOptions options, double cutmix_probability = 0.5) {
  return detail::mixup_stage("mixup_or_cutmix", std::move(options), cutmix_probability);
}

}  // namespace millstream
