// What a checkpoint holds of a recogniser, besides its weights.

#include <algorithm>
#include <array>

#include "millstream/readers/bidi.hpp"
#include "millstream/tasks/ocr.hpp"

namespace millstream {
namespace {

constexpr const char* dictionary_member = "millstream.dictionary.txt";
constexpr std::array<std::string_view, 4> interpolations{"linear", "cubic", "area", "nearest"};
constexpr std::array<std::string_view, 3> fits{"stretch", "center", "start"};

ResizeOptions stored_image(const Json& image) {
  const auto* interpolation = std::ranges::find(interpolations, image["interpolation"].as<std::string>());
  detail::require(interpolation != interpolations.end(), "the model's interpolation is not known");
  // Some checkpoints lack the last three settings.
  const auto* fit =
      image.contains("fit") ? std::ranges::find(fits, image["fit"].as<std::string>()) : fits.begin();
  detail::require(fit != fits.end(), "the model's fit is not known");
  return {.width = image["width"].as<int>(),
          .height = image["height"].as<int>(),
          .interpolation = static_cast<Interpolation>(interpolation - interpolations.begin()),
          .fit = static_cast<Fit>(fit - fits.begin()),
          .fill = image.contains("fill") ? image["fill"].as<std::uint8_t>() : std::uint8_t{0},
          .antialias = image.contains("antialias") && image["antialias"].as<bool>()};
}

OcrArchitecture stored_architecture(const Json& network) {
  OcrArchitecture architecture{.filters = network["filters"].as<std::vector<int>>(),
                               .convolutions = network["convolutions"].as<int>(),
                               .hidden = network["hidden"].as<int>(),
                               .residual = network.contains("residual") && network["residual"].as<bool>()};
  for (const Json& window : network["pooling"].items())
    architecture.pooling.push_back({window["width"].as<int>(), window["height"].as<int>()});
  return architecture;
}

}  // namespace

void Ocr::describe(Checkpoint& checkpoint) const {
  const auto& [image, network, bidi] = settings_;
  std::vector<Json> pooling;
  for (const auto [width, height] : network.windows())
    pooling.push_back({{"width", width}, {"height", height}});
  store_settings(checkpoint,
                 {{"model", "ocr"},
                  {"image",
                   {{"width", image.width},
                    {"height", image.height},
                    {"interpolation", interpolations.at(static_cast<std::size_t>(image.interpolation))},
                    {"fit", fits.at(static_cast<std::size_t>(image.fit))},
                    {"fill", image.fill},
                    {"antialias", image.antialias}}},
                  {"network",
                   {{"filters", network.filters},
                    {"pooling", pooling},
                    {"convolutions", network.convolutions},
                    {"hidden", network.hidden},
                    {"residual", network.residual}}},
                  {"bidi", bidi}});
  checkpoint.set(dictionary_member, dictionary_.text());
}

Ocr Ocr::rebuild(const Checkpoint& checkpoint, const NetworkOptions& options) {
  const Json stored = stored_settings(checkpoint, "ocr");
  const LabelDictionary dictionary =
      LabelDictionary::parse(checkpoint[dictionary_member], checkpoint.file() + ": " + dictionary_member);
  // A model that does not say was trained on its labels as they stood.
  const bool bidi =
      stored.contains("bidi") ? stored["bidi"].as<bool>() : !has_right_to_left(dictionary.text());
  return Ocr(dictionary, {stored_image(stored["image"]), stored_architecture(stored["network"]), bidi},
             options);
}

}  // namespace millstream
