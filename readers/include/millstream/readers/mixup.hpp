#pragma once

#include <concepts>
#include <string>
#include <utility>

#include "millstream/pipeline/batch.hpp"
#include "millstream/pipeline/reader.hpp"

namespace millstream {

/// The options of `mixup`, `cutmix` and `mixup_or_cutmix`.
struct MixupOptions {
  /// The number of classes, which you must set.
  int classes = 0;
  /// For MixUp, the fraction that each image keeps of itself is drawn once for a batch from Beta(alpha,
  /// alpha). Alpha lies from 0.001 to 1,000.
  double mixup_alpha = 1;
  /// For CutMix, the fraction of its area that each image keeps is drawn once for a batch from Beta(alpha,
  /// alpha). Alpha lies from 0.001 to 1,000.
  double cutmix_alpha = 1;
  /// The column of normalised images, which is float32, float16 or bfloat16, in either layout.
  std::string image = "image";
  /// The column of labels, which holds integers from 0 to `classes - 1`, or float32 [rows, classes]. After
  /// mixing, it is float32 [rows, classes], which a cross-entropy loss takes as probabilities.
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

/// A stage that blends each image and label of a batch with those of the row before, as torchvision's MixUp
/// does. It follows `normalize` and `batch`. Each rank mixes the rows of its own batch, so the result depends
/// on the number of ranks.
///
///     images | normalize() | batch(64) | mixup({.classes = 1000, .mixup_alpha = 0.2})
inline auto mixup(MixupOptions options) { return detail::mixup_stage("mixup", std::move(options), 0); }

/// A stage that pastes a rectangle from the row before into each image of a batch, and blends their labels by
/// area, as torchvision's CutMix does. It follows `normalize` and `batch`. Each rank mixes the rows of its
/// own batch, so the result depends on the number of ranks.
inline auto cutmix(MixupOptions options) { return detail::mixup_stage("cutmix", std::move(options), 1); }

/// A stage that applies `cutmix` to each batch with the given probability, and otherwise `mixup`. It follows
/// `normalize` and `batch`.
inline auto mixup_or_cutmix(MixupOptions options, double cutmix_probability = 0.5) {
  return detail::mixup_stage("mixup_or_cutmix", std::move(options), cutmix_probability);
}

}  // namespace millstream
