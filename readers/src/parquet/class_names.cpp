#include <fmt/format.h>

#include <cstring>
#include <nlohmann/json.hpp>

#include "millstream/pipeline/detail/files.hpp"
#include "millstream/readers/list_files.hpp"
#include "parquet/parquet_file.hpp"

namespace millstream {
namespace {

/// A schema's metadata is a count, and then each key and value after its length, all as int32.
std::string_view schema_note(const ArrowSchema& schema, std::string_view key) {
  const char* next = schema.metadata;
  const auto number = [&next] {
    std::int32_t value = 0;
    std::memcpy(&value, std::exchange(next, next + sizeof value), sizeof value);
    return value;
  };
  const auto text = [&] {
    const std::size_t size = number();
    return std::string_view(std::exchange(next, next + size), size);
  };
  for (std::int32_t left = next != nullptr ? number() : 0; left > 0; --left) {
    const bool wanted = text() == key;
    const std::string_view value = text();
    if (wanted) return value;
  }
  return {};
}

/// Null unless `feature` describes `column` as a ClassLabel, or as lists of them.
const nlohmann::json* class_names_in(const nlohmann::json& feature, std::string_view column, int depth = 0) {
  if (!feature.is_structured() || feature.empty() || depth > 32) return nullptr;
  if (feature.is_array()) return class_names_in(feature.front(), column, depth + 1);
  if (feature.contains("_type") && feature.contains("feature"))
    return class_names_in(feature["feature"], column, depth + 1);
  if (column.empty()) return feature.contains("names") ? &feature["names"] : nullptr;
  for (const auto& member : feature.items()) {
    const std::string& name = member.key();
    if (column == name) return class_names_in(member.value(), {}, depth + 1);
    if (column.starts_with(name + '.'))
      return class_names_in(member.value(), column.substr(name.size() + 1), depth + 1);
  }
  return nullptr;
}

}  // namespace

std::vector<std::string> detail::parquet_class_names(const std::string& file, const std::string& column,
                                                     ParquetLibrary* library) {
  const std::string path = matching_files({file}).at(0);
  Exported<ArrowSchema> schema;
  read_parquet_footer(path, open_regular_file(path), library)->export_schema(schema);
  try {
    const auto notes = nlohmann::json::parse(schema_note(schema, "huggingface"));
    if (const auto* names = class_names_in(notes.at("info").at("features"), column))
      return names->get<std::vector<std::string>>();
  } catch (const nlohmann::json::exception&) {  // NOLINT(bugprone-empty-catch): such notes have no names.
  }
  throw Error({path}, {}, fmt::format("the file has no class names for the column '{}'", column));
}

std::vector<std::string> parquet_class_names(const std::string& file, const std::string& column) {
  return detail::parquet_class_names(file, column, detail::footer_by_module);
}

}  // namespace millstream
