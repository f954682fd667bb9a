#include "ocr_settings.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <stdexcept>

namespace millstream::detail {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::array<std::string_view, 3> interpolations{"linear", "cubic", "area"};
constexpr std::array<std::string_view, 3> fits{"stretch", "center", "start"};

}  // namespace

std::string to_json(const OcrSettings& settings) {
  Json pooling = Json::array();
  for (const auto [width, height] : settings.architecture.windows())
    pooling.push_back({{"width", width}, {"height", height}});
  const Json json{
      {"model", "ocr"},
      {"image",
       {{"width", settings.image.width},
        {"height", settings.image.height},
        {"interpolation", interpolations.at(static_cast<std::size_t>(settings.image.interpolation))},
        {"fit", fits.at(static_cast<std::size_t>(settings.image.fit))},
        {"fill", settings.image.fill},
        {"antialias", settings.image.antialias}}},
      {"network",
       {{"filters", settings.architecture.filters},
        {"pooling", pooling},
        {"convolutions", settings.architecture.convolutions},
        {"hidden", settings.architecture.hidden}}}};
  return json.dump(2) + '\n';
}

OcrSettings parse_ocr_settings(const std::string& text) try {
  const Json json = Json::parse(text);
  require(json.at("model") == "ocr", "not a checkpoint of an OCR model");
  const Json& image = json.at("image");
  const Json& network = json.at("network");
  const auto* interpolation = std::ranges::find(interpolations, image.at("interpolation").get<std::string>());
  require(interpolation != interpolations.end(), "the model's interpolation is not known");
  const auto* fit = std::ranges::find(fits, image.value("fit", "stretch"));
  require(fit != fits.end(), "the model's fit is not known");

  OcrSettings settings;
  settings.image = {.width = image.at("width"),
                    .height = image.at("height"),
                    .interpolation = static_cast<Interpolation>(interpolation - interpolations.begin()),
                    .fit = static_cast<Fit>(fit - fits.begin()),
                    .fill = image.value("fill", std::uint8_t{0}),
                    .antialias = image.value("antialias", false)};
  network.at("filters").get_to(settings.architecture.filters);
  for (const Json& window : network.at("pooling"))
    settings.architecture.pooling.push_back({window.at("width"), window.at("height")});
  settings.architecture.convolutions = network.at("convolutions");
  settings.architecture.hidden = network.at("hidden");
  return settings;
} catch (const Json::exception& error) {
  throw std::invalid_argument(std::string("the model's settings are damaged: ") + error.what());
}

}  // namespace millstream::detail
