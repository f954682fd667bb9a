#include "stored.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "millstream/tasks/model_kind.hpp"

namespace millstream {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* settings_member = "millstream.model.json";
constexpr const char* encoder_member = "millstream.encoders.txt";
constexpr std::array<std::string_view, 3> interpolations{"linear", "cubic", "area"};
constexpr std::array<std::string_view, 3> fits{"stretch", "center", "start"};

Json json_of(const MlpSettings& settings) {
  return {{"model", settings.graph ? "mlp-graph" : "mlp"},
          {"image", {{"width", detail::digit_side}, {"height", detail::digit_side}, {"range", {-1, 1}}}},
          {"network", {{"hidden", settings.hidden}}}};
}

Json json_of(const CtrSettings& settings) {
  return {{"model", "ctr"},
          {"network",
           {{"deep", settings.dimensions.deep},
            {"wide", settings.dimensions.wide},
            {"regression", settings.architecture.regression},
            {"as_published", settings.architecture.as_published}}}};
}

/// PaddlePaddle's files hold no settings, but the weights of two of its programs tell them.
Json paddle_settings(const Checkpoint& checkpoint) {
  std::map<std::string, Shape> shapes;
  for (const Parameter& parameter : checkpoint.parameters()) shapes[parameter.name] = parameter.shape;
  const Shape first = shapes["___fc_layer_0__.w0"];
  const Shape second = shapes["___fc_layer_1__.w0"];
  if (first == Shape{784, 128} && second == Shape{128, 64}) return json_of(MlpSettings());
  if (shapes.contains("_dnn-fc-0.w0") && !first.empty() && !second.empty()) {
    return json_of(CtrSettings{{static_cast<std::int32_t>(first[0]), static_cast<std::int32_t>(second[0])},
                               {.as_published = true}});
  }
  return {{"model", ""}};
}

template <class Read>
auto read_settings(const Checkpoint& checkpoint, std::string_view family, const Read& read) try {
  const Json json = checkpoint.contains(settings_member) ? Json::parse(checkpoint[settings_member])
                                                         : paddle_settings(checkpoint);
  const std::string kind = json.at("model");
  if (!kind.starts_with(family)) {
    throw Error({checkpoint.file()}, {},
                kind.empty() ? "not a checkpoint of a Millstream model"
                             : fmt::format("the checkpoint's model is {}, not {}", kind, family));
  }
  return read(json);
} catch (const Json::exception& error) {
  throw Error({checkpoint.file()}, {}, std::string("the model's settings are damaged: ") + error.what());
}

void write_settings(const Json& json, Checkpoint& checkpoint) {
  checkpoint.set(settings_member, json.dump(2) + '\n');
}

}  // namespace

std::string model_kind(const Checkpoint& checkpoint) {
  return read_settings(checkpoint, "", [](const Json& json) { return json.at("model").get<std::string>(); });
}

void detail::store(const OcrSettings& settings, Checkpoint& checkpoint) {
  Json pooling = Json::array();
  for (const auto [width, height] : settings.architecture.windows())
    pooling.push_back({{"width", width}, {"height", height}});
  write_settings(
      {{"model", "ocr"},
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
         {"hidden", settings.architecture.hidden}}}},
      checkpoint);
}

void detail::store(const MlpSettings& settings, Checkpoint& checkpoint) {
  write_settings(json_of(settings), checkpoint);
}

void detail::store(const CtrSettings& settings, Checkpoint& checkpoint) {
  write_settings(json_of(settings), checkpoint);
  if (settings.encoder) checkpoint.set(encoder_member, settings.encoder->text());
}

OcrSettings detail::stored_ocr(const Checkpoint& checkpoint) {
  return read_settings(checkpoint, "ocr", [](const Json& json) {
    const Json& image = json.at("image");
    const Json& network = json.at("network");
    const auto* interpolation =
        std::ranges::find(interpolations, image.at("interpolation").get<std::string>());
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
  });
}

MlpSettings detail::stored_mlp(const Checkpoint& checkpoint) {
  return read_settings(checkpoint, "mlp", [](const Json& json) {
    return MlpSettings{json.at("model") == "mlp-graph", json.at("network").at("hidden")};
  });
}

CtrSettings detail::stored_ctr(const Checkpoint& checkpoint) {
  CtrSettings settings = read_settings(checkpoint, "ctr", [](const Json& json) {
    const Json& network = json.at("network");
    return CtrSettings{{network.at("deep"), network.at("wide")},
                       {network.at("regression"), network.at("as_published")}};
  });
  if (checkpoint.contains(encoder_member))
    settings.encoder =
        AvazuEncoder::parse(checkpoint[encoder_member], checkpoint.file() + ": " + encoder_member);
  return settings;
}

void detail::store(const GnrArchitecture& architecture, Checkpoint& checkpoint) {
  write_settings({{"model", "gnr"},
                  {"network",
                   {{"hidden", architecture.hidden},
                    {"layers", architecture.layers},
                    {"end_layers", architecture.end_layers},
                    {"beam", architecture.beam},
                    {"dropout", architecture.dropout},
                    {"score_dropout", architecture.score_dropout},
                    {"capitals", architecture.capitals}}}},
                 checkpoint);
}

GnrArchitecture detail::stored_gnr(const Checkpoint& checkpoint) {
  return read_settings(checkpoint, "gnr", [](const Json& json) {
    const Json& network = json.at("network");
    return GnrArchitecture{network.at("hidden"),  network.at("layers"),  network.at("end_layers"),
                           network.at("beam"),    network.at("dropout"), network.at("score_dropout"),
                           network.at("capitals")};
  });
}

}  // namespace millstream
