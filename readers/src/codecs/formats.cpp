#include "codecs/formats.hpp"

#include <algorithm>
#include <array>

namespace millstream::detail {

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
      {"GIF87a", {refused, "GIF"}},
      {"GIF89a", {refused, "GIF"}},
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
      {"P4\n", {refused, "PBM"}},
      {"P5\n", {refused, "PGM"}},
      {"P6\n", {refused, "PPM"}},
      {"%PDF-", {refused, "PDF"}},
      {"<svg", {refused, "SVG"}},
  });
  for (const auto& [start, meaning] : signatures) {
    const auto fits = [](char wanted, char found) { return wanted == '?' || wanted == found; };
    if (std::ranges::equal(start, bytes.substr(0, start.size()), fits)) return meaning;
  }
  return {};
}

}  // namespace millstream::detail
