#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "encoder/encoding.hpp"

// An encoder as JSON. A value is stored as its 64 bits.
namespace millstream::detail {
namespace {

constexpr const char* table_encoder_format = "table encoder 1";

nlohmann::json json_of_feature(const Feature& feature) {
  std::vector<std::uint64_t> seen(feature.seen.size());
  std::ranges::transform(feature.seen, seen.begin(), &Value::bits);
  return {{"input", feature.input},
          {"sources", feature.sources},
          {"seen", seen},
          {"indexed", feature.indexed},
          {"hashed", feature.hashed},
          {"edges", feature.edges},
          {"least", feature.least},
          {"most", feature.most},
          {"expected_unseen", feature.expected_unseen}};
}

Feature feature_in(const nlohmann::json& stored) {
  Feature feature;
  stored.at("input").get_to(feature.input);
  stored.at("sources").get_to(feature.sources);
  for (const nlohmann::json& bits : stored.at("seen")) feature.seen.push_back({bits.get<std::uint64_t>()});
  stored.at("indexed").get_to(feature.indexed);
  stored.at("hashed").get_to(feature.hashed);
  stored.at("edges").get_to(feature.edges);
  stored.at("least").get_to(feature.least);
  stored.at("most").get_to(feature.most);
  stored.at("expected_unseen").get_to(feature.expected_unseen);
  return feature;
}

/// Whether a feature refers only to what `before` has.
bool fits_after(const Feature& feature, const TableFeatures& before) {
  const std::size_t sources =
      feature.input == Feature::Input::cross ? before.features.size() : before.styles.size();
  return feature.input <= Feature::Input::cross && feature.indexed <= feature.seen.size() &&
         !feature.sources.empty() && std::ranges::max(feature.sources) < sources;
}

}  // namespace

std::string to_text(const TableFeatures& features) {
  nlohmann::json stored{{"format", table_encoder_format},
                        {"label", features.columns.label},
                        {"positive", features.positive},
                        {"header", features.columns.header}};
  for (std::size_t column = 0; column < features.styles.size(); ++column) {
    nlohmann::json& added =
        stored["columns"].emplace_back(nlohmann::json{{"name", features.columns.others[column]}});
    const ColumnStyle& style = features.styles[column];
    if (style.time) added["time"] = *style.time;
    if (!style.unit.empty()) added["unit"] = style.unit;
    if (style.mark == DecimalMark::comma) added["decimal_comma"] = true;
  }
  for (const Feature& feature : features.features) stored["features"].push_back(json_of_feature(feature));
  return stored.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

TableFeatures parse_table_features(std::string_view text, const std::string& name) try {
  const auto expect = [&name](bool holds, const char* cause) {
    if (!holds) throw Error({name}, {}, cause);
  };
  const nlohmann::json stored = nlohmann::json::parse(text);
  expect(stored.at("format") == table_encoder_format, "the encoder's format is from a later release");
  TableFeatures features;
  stored.at("label").get_to(features.columns.label);
  stored.at("positive").get_to(features.positive);
  stored.at("header").get_to(features.columns.header);
  for (const nlohmann::json& column : stored.at("columns")) {
    column.at("name").get_to(features.columns.others.emplace_back());
    ColumnStyle& style = features.styles.emplace_back();
    if (column.contains("time")) style.time = column["time"].get<TimeStyle>();
    style.unit = column.value("unit", "");
    if (column.value("decimal_comma", false)) style.mark = DecimalMark::comma;
    expect(style.time <= TimeStyle::counter, "the encoder is damaged");
  }
  for (const nlohmann::json& entry : stored.at("features")) {
    Feature feature = feature_in(entry);
    expect(fits_after(feature, features), "the encoder is damaged");
    features.features.push_back(std::move(feature));
  }
  return features;
} catch (const nlohmann::json::exception& error) {
  throw Error({name}, {}, fmt::format("this is not an encoder, or it is damaged: {}", error.what()));
}

}  // namespace millstream::detail
