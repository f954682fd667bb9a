#pragma once

#include <optional>
#include <string>
#include <utility>

#include "millstream/readers/decode_image.hpp"
#include "millstream/readers/detail/plan.hpp"

namespace millstream::detail {

/// The sample that a decode makes a T of.
template <class T>
struct Undecoded {
  using Type = FileBytes;
};
template <class Label>
struct Undecoded<Example<Image, Label>> {
  using Type = Example<FileBytes, Label>;
};
template <>
struct Undecoded<Record> {
  using Type = Record;
};

/// A decode whose place the next stage may take.
struct FusibleDecode {
  Chain files;
  DecodeOptions options;
  StageOptions fused;  ///< Of the decode that then makes the next stage's plan.
};

/// The decode of `field` that `stage` would follow, if it has left an offer. Throws std::invalid_argument if
/// a cache lies between them.
std::optional<FusibleDecode> fusible_decode(const Chain& images, const std::string& field,
                                            const StageOptions& stage);

/// Ends `images` with `results`, which are those of `stage`. They follow `images` itself, or the files of its
/// fusible decode. If `twin` is not empty, positions of the stage with that version open too.
Chain with_planned(const Chain& images, const Chain& results, const StageOptions& stage, bool random,
                   const std::string& twin, const std::string& field = image_field);

/// The version of a stage with these options, had it been given the other value of `antialias`. That changes
/// pixels but not their order, so a position of either serves both.
template <class Options>
std::string settings_with_other_antialias(Options options, std::string (*settings_of)(const Options&)) {
  options.antialias = !options.antialias;
  return settings_of(options);
}

/// Adds the stage that carries out `plan(image's extent, random...)` on each image. If it can, it has the
/// decode before it make the plan, and so draw the numbers. `Draws` is Random or nothing. `twin` is as for
/// `with_planned`.
template <class... Draws, class T, class MakePlan>
Reader<T> add_planned(const Reader<T>& images, const std::string& field, const StageOptions& stage,
                      MakePlan plan, const std::string& twin = {}) {
  const auto ended_by = [&](const Reader<T>& results) {
    return Reader<T>(
        with_planned(node_of(images), node_of(results), stage, sizeof...(Draws) > 0, twin, field));
  };
  const std::optional<FusibleDecode> decode = fusible_decode(node_of(images), field, stage);
  if (!decode) {
    return ended_by(map_part<Image>(images, field, stage, [plan](Image&& image, Draws&... random) {
      const Plan made = plan(extent_of(image), random...);
      return applied(std::move(image), made);
    }));
  }
  const auto parts = map_part<FileView>(
      Reader<typename Undecoded<T>::Type>(decode->files), field, decode->fused,
      [plan, options = decode->options](FileView file, Draws&... random) {
        return decode_file(file, options, [&](Extent extent) { return plan(extent, random...); });
      });
  return ended_by(map_part<PlannedImage>(
      parts, field, stage, [](PlannedImage&& part) { return applied(std::move(part.image), part.plan); }));
}

}  // namespace millstream::detail
