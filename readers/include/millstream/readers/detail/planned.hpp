#pragma once

#include <any>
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

/// The decode that `stage` would follow, if it has left an offer, and otherwise null. Throws
/// std::invalid_argument if a cache lies between them.
const Node* offering_decode(const Chain& chain, const std::string& stage);

/// The version of a stage with these options, had it been given the other value of `antialias`. That changes
/// pixels but not their order, so a position of either serves both.
template <class Options>
std::string settings_with_other_antialias(Options options, std::string (*settings_of)(const Options&)) {
  options.antialias = !options.antialias;
  return settings_of(options);
}

template <class T>
Reader<T> formerly(const Reader<T>& reader, std::string version) {
  return Reader<T>(with_former_version(node_of(reader), std::move(version)));
}

/// Adds the stage that carries out `plan(image's extent, random...)` on each image. If it can, it has the
/// decode before it make the plan, and so draw the numbers. `Draws` is Random or nothing. `former` is as
/// Node::former_version.
template <class... Draws, class T, class MakePlan>
Reader<T> add_planned(const Reader<T>& images, const StageOptions& stage, MakePlan plan,
                      const std::string& former = {}) {
  const Node* decode = offering_decode(node_of(images), stage.name);
  if (decode == nullptr) {
    const auto apply = [plan](Image&& image, Draws&... random) {
      const Plan made = plan(extent_of(image), random...);
      return applied(std::move(image), made);
    };
    return formerly(map_input(images, stage, apply), former);
  }
  const DecodeOptions options = std::any_cast<DecodeOffer>(decode->offer).options;
  const auto parts =
      map_input(Reader<typename Undecoded<T>::Type>(decode->inputs.front()),
                {.name = decode->name, .version = version_of(decode->version, stage.name, stage.version)},
                [plan, options](const FileBytes& file, Draws&... random) {
                  return decode_file(file, options, [&](Extent extent) { return plan(extent, random...); });
                });
  const Reader<T> results =
      map_input(formerly(parts, former.empty() ? "" : version_of(decode->version, stage.name, former)), stage,
                [](PlannedImage&& part) { return applied(std::move(part.image), part.plan); });
  return Reader<T>(rebased(node_of(images), *decode, node_of(formerly(results, former))));
}

}  // namespace millstream::detail
