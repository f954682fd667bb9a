#include "millstream/readers/detail/planned.hpp"

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

#include "millstream/pipeline/detail/node.hpp"
#include "millstream/pipeline/detail/rewrites.hpp"

namespace millstream::detail {
namespace {

struct DecodeOffer : Offer {
  DecodeOffer(std::string field, const DecodeOptions& options) : field(std::move(field)), options(options) {}

  std::string field;
  DecodeOptions options;
};

const DecodeOffer* offer_for(const Chain& decode, const std::string& field) {
  const auto* offer = offered<DecodeOffer>(decode);
  return offer != nullptr && offer->field == field ? offer : nullptr;
}

std::string fused_version(const Node& decode, const Identity::Step& stage) {
  return version_of(decode.version, stage.name, stage.version);
}

/// The identity of `images`, followed by `stage`. Release 0.1 hashed the two maps of a fused decode instead.
Identity planned_identity(const Chain& images, const std::string& field, const Identity::Step& stage) {
  Identity plain =
      images->identity.then({stage.name, version_on(field, std::string(stage.version)), stage.random});
  const Chain& decode = without_transparent(images);
  if (offer_for(decode, field) == nullptr) return plain;
  const Identity& files = decode->inputs.front()->identity;
  return plain.with_alias(Identity::release_0_1,
                          files.then({decode->name, fused_version(*decode, stage), stage.random})
                              .then({stage.name, stage.version}));
}

}  // namespace

Chain offering_to_fuse(const Chain& decode, const std::string& field, const DecodeOptions& options) {
  return options.exact ? decode : with_offer(decode, std::make_shared<DecodeOffer>(field, options));
}

Chain as_read_file(const Chain& contents, const Chain& files) {
  return with_identity(renamed(contents, "read_file"),
                       files->identity.then({"read_file", contents->version}));
}

std::optional<FusibleDecode> fusible_decode(const Chain& images, const std::string& field,
                                            const StageOptions& stage) {
  const Chain& decode = without_transparent(images);
  const auto* offer = offer_for(decode, field);
  if (offer == nullptr) return std::nullopt;
  for (const Node* between = images.get(); between != decode.get(); between = between->inputs.front().get()) {
    if (between->as<CacheNode>() == nullptr) continue;
    throw std::invalid_argument(
        fmt::format("{0}: a cache between decode_image and {0} would change the pixels; use "
                    "decode_image({{.exact = true}}), or move the cache",
                    stage.name));
  }
  return FusibleDecode{decode->inputs.front(),
                       offer->options,
                       {decode->name, fused_version(*decode, {stage.name, stage.version})}};
}

Chain with_planned(const Chain& images, const Chain& results, const StageOptions& stage, bool random,
                   const std::string& twin, const std::string& field) {
  Identity identity = planned_identity(images, field, {stage.name, stage.version, random});
  if (!twin.empty())
    identity =
        identity.with_alias(stage.name + twin, planned_identity(images, field, {stage.name, twin, random}));
  const Chain& decode = without_transparent(images);
  const bool fused = offer_for(decode, field) != nullptr;
  return with_identity(fused ? rebased(images, *decode, results) : results, identity);
}

}  // namespace millstream::detail
