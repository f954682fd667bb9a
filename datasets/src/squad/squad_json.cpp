#include "squad/squad_json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "millstream/pipeline/error.hpp"

namespace millstream::detail {
namespace {

const nlohmann::json& json_member(const nlohmann::json& object, const char* key) {
  if (!object.contains(key)) throw Error(fmt::format("'{}' is missing", key));
  return object[key];
}

}  // namespace

nlohmann::json parse_json(const std::string& text, const std::string& file) try {
  return nlohmann::json::parse(text);
} catch (const nlohmann::json::parse_error& error) {
  const std::string_view before = std::string_view(text).substr(0, error.byte - 1);
  // The library's message goes on to quote the token, which may be a whole paragraph.
  std::string_view cause = error.what();
  cause = cause.substr(cause.find("column"));
  throw Error({file, static_cast<std::uint64_t>(1 + std::ranges::count(before, '\n'))}, {},
              fmt::format("not JSON: {}", cause.substr(0, cause.find("; last read"))));
} catch (const nlohmann::json::out_of_range&) {
  throw Error({file}, {}, "a number is too large");
}

const nlohmann::json& list_member(const nlohmann::json& object, const char* key) {
  const nlohmann::json& member = json_member(object, key);
  if (!member.is_array()) throw Error(fmt::format("'{}' must be a list", key));
  return member;
}

const std::string& text_member(const nlohmann::json& object, const char* key) {
  const nlohmann::json& member = json_member(object, key);
  if (!member.is_string()) throw Error(fmt::format("'{}' must be text", key));
  return member.get_ref<const std::string&>();
}

std::int32_t json_count(const nlohmann::json& value, const char* key) {
  if (value.is_string()) {  // As a table that was converted to JSON has it.
    const auto number = nlohmann::json::parse(value.get_ref<const std::string&>(), nullptr, false);
    if (number.is_number()) return json_count(number, key);
  }
  if (!value.is_number())
    throw Error(fmt::format("'{}' has a {} in place of a number", key, value.type_name()));
  const double number = value;
  if (number < 0 || number > INT32_MAX || number != std::floor(number))
    throw Error(fmt::format("'{}' has {}, which is out of range", key, number));
  return static_cast<std::int32_t>(number);
}

std::int32_t count_member(const nlohmann::json& object, const char* key) {
  return json_count(json_member(object, key), key);
}

std::string id_member(const nlohmann::json& object, const char* key) {
  if (!object.contains(key) || !(object[key].is_string() || object[key].is_number())) return {};
  return object[key].is_string() ? object[key].get<std::string>() : object[key].dump();
}

}  // namespace millstream::detail
