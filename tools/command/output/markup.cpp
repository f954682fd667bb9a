#include "markup.hpp"

#include <fmt/format.h>

#include <cstdint>

namespace millstream::command {

std::string escaped(std::string_view text) {
  std::string markup;
  for (const char byte : text) {
    if (std::string_view("&<>\"'").find(byte) == std::string_view::npos) {
      markup += byte;
    } else {
      markup += fmt::format("&#{};", static_cast<int>(byte));
    }
  }
  return markup;
}

std::string data_url(std::string_view type, std::string_view bytes) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string url = fmt::format("data:{};base64,", type);
  for (std::size_t first = 0; first < bytes.size(); first += 3) {
    const std::string_view group = bytes.substr(first, 3);
    std::uint32_t bits = 0;
    for (std::size_t i = 0; i < 3; ++i)
      bits = bits << 8U | (i < group.size() ? static_cast<std::uint8_t>(group[i]) : 0U);
    for (std::size_t i = 0; i < 4; ++i) url += i <= group.size() ? digits[(bits >> (18 - 6 * i)) & 63U] : '=';
  }
  return url;
}

}  // namespace millstream::command
