#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "millstream/readers/example.hpp"
#include "millstream/readers/image.hpp"

namespace millstream {

struct RenderOptions {
  /// Font files that FreeType can scale. Each must have every symbol of the alphabet.
  std::vector<std::filesystem::path> fonts;
  std::int64_t count = 1000;
  std::string alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
  int min_length = 3;
  int max_length = 8;
  int font_size = 32;  ///< In pixels.
};

/// Random strings, drawn in grey with a random font, spacing, margins, shades and noise. Each seed and
/// pass gives new words. The fonts are read at once.
///
///     rendered_words({.fonts = {"DejaVuSans.ttf"}, .count = 5000}) | resize({.width = 96, .height = 32})
Reader<Example<Image, std::string>> rendered_words(const RenderOptions& options);

}  // namespace millstream
