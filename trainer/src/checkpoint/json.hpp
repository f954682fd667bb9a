#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace millstream::detail {

using Json = nlohmann::ordered_json;

/// Ends with a newline. File names need not be UTF-8, so bytes that are not become U+FFFD.
inline std::string json_text(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace millstream::detail
