#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace millstream::detail {

/// Throws an Error unless `text` is JSON as Python writes it, where a number may also be NaN or Infinity.
void check_json(std::string_view text);

/// A MessagePack value as JSON. Nothing if it holds binary data or is nested over 100 deep. Throws an Error
/// unless it is one value whose maps have text for keys.
std::optional<std::string> json_of_msgpack(std::string_view bytes);

}  // namespace millstream::detail
