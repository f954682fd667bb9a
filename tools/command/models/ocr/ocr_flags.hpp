#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "millstream/command/shared_flags.hpp"
#include "millstream/readers/rendered_words.hpp"

namespace millstream::command {

/// The flags that `synth` and `train ocr` render words by.
struct Rendering {
  RenderOptions options(const Common& common) const;

  std::string words;
  RenderOptions look = {.fonts = default_fonts()};
};

/// As --interpolation spells it.
const std::string& flag_value_of(Interpolation interpolation);

/// `words` is the help for --words.
void add_rendering(Flags& flags, Rendering& rendering, const char* words);
void add_fonts(Flags& flags, std::vector<std::filesystem::path>& fonts);
void add_pooling(Flags& flags, std::vector<ops::Window>& pooling);
void add_augment(Flags& flags, bool& augment);
/// Goes with --image-shape, which must have been added.
void add_image_height(Flags& flags, ResizeOptions& image);

}  // namespace millstream::command
