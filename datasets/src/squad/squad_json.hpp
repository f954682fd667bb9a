#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>

// The members of JSON objects. One that is missing or of another kind is an Error that names it.
namespace millstream::detail {

/// `file` is for the error, which also has the line.
nlohmann::json parse_json(const std::string& text, const std::string& file);

const nlohmann::json& list_member(const nlohmann::json& object, const char* key);
const std::string& text_member(const nlohmann::json& object, const char* key);
/// From 0 to 2^31 - 1. `key` is for the error.
std::int32_t json_count(const nlohmann::json& value, const char* key);
std::int32_t count_member(const nlohmann::json& object, const char* key);
/// Text or a number. Empty if there is none.
std::string id_member(const nlohmann::json& object, const char* key);

}  // namespace millstream::detail
