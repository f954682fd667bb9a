#include "image/codecs/formats.hpp"

#include <algorithm>
#include <array>

namespace millstream::detail {
namespace {

/// P1 to P6, and then a comment or the width. Two letters alone could start a list, as in "P1 front.png".
bool starts_like_pnm(std::string_view start) {
  constexpr std::string_view blanks = " \t\r\n";
  if (start.size() < 3 || start[0] != 'P' || start[1] < '1' || start[1] > '6') return false;
  const std::size_t first = start.find_first_not_of(blanks, 2);
  if (first == std::string_view::npos || start[first] == '#') return true;
  const std::size_t past = start.find_first_not_of("0123456789", first);
  return first > 2 && (past == std::string_view::npos || blanks.find(start[past]) != std::string_view::npos);
}

}  // namespace

Recognized recognize_image(std::string_view bytes) {
  using namespace std::string_view_literals;
  using enum ImageFormat;
  struct Signature {
    std::string_view start;  // A question mark stands for any byte.
    Recognized meaning;
  };
  static constexpr auto signatures = std::to_array<Signature>({
      {"\xFF\xD8", {jpeg}},
      {"\x89PNG", {png}},
      {"BM??????????????\0\0"sv, {bmp}},  // The zeros tell it from a list that starts with BMW.jpg.
      {"II*\0"sv, {tiff}},
      {"MM\0*"sv, {tiff}},
      {"II+\0"sv, {tiff}},
      {"MM\0+"sv, {tiff}},
      {"RIFF????WEBP", {webp}},
      {"GIF87a", {gif}},
      {"GIF89a", {gif}},
      {"\0???ftypavi"sv, {refused, "AVIF"}},
      {"\0???ftyphe"sv, {refused, "HEIC"}},
      {"\0???ftypmif1"sv, {refused, "HEIF"}},
      {"\0???ftypmsf1"sv, {refused, "HEIF"}},
      {"\0\0\0\x0CjP  "sv, {refused, "JPEG 2000"}},
      {"\xFF\x4F\xFF\x51", {refused, "JPEG 2000"}},
      {"\0\0\0\x0CJXL "sv, {refused, "JPEG XL"}},
      {"\xFF\x0A", {refused, "JPEG XL"}},
      {"8BPS\0"sv, {refused, "Photoshop"}},
      {"v/1\x01", {refused, "OpenEXR"}},
      {"\0\0\1\0"sv, {refused, "ICO"}},
      {"P7\n", {netpbm}},
      {"%PDF-", {refused, "PDF"}},
      {"<svg", {refused, "SVG"}},
  });
  for (const auto& [start, meaning] : signatures) {
    const auto fits = [](char wanted, char found) { return wanted == '?' || wanted == found; };
    if (std::ranges::equal(start, bytes.substr(0, start.size()), fits)) return meaning;
  }
  return starts_like_pnm(bytes.substr(0, longest_signature)) ? Recognized{netpbm} : Recognized();
}

}  // namespace millstream::detail
