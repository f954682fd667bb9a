#include "ocr_flags.hpp"

#include <algorithm>

namespace millstream::command {

RenderOptions Rendering::options(const Common& common) const {
  RenderOptions options = look;
  if (!words.empty()) options.words = WordList::load(words, common.list.encoding);
  return options;
}

const std::string& flag_value_of(Interpolation interpolation) {
  return std::ranges::find(interpolations(), interpolation, [](const auto& named) { return named.second; })
      ->first;
}

void add_rendering(Flags& flags, Rendering& rendering, const char* words) {
  flags.path("--words", rendering.words, "FILE", words);
  add_fonts(flags, rendering.look.fonts);
  flags.toggle("--scene,!--no-scene", rendering.look.scene, "Render them like words cut from photographs");
}

void add_fonts(Flags& flags, std::vector<std::filesystem::path>& fonts) {
  const auto set = [&fonts](const Words& paths) { fonts.assign(paths.begin(), paths.end()); };
  flags.paths("--font", set, "Fonts, or folders of them; by default DejaVu Sans, Serif and Sans Mono");
}

void add_pooling(Flags& flags, std::vector<ops::Window>& pooling, const char* help) {
  const auto set = [&pooling](const Words& windows) {
    for (const std::string& window : windows) pooling.push_back(parse_size("--pooling", window));
  };
  flags.parsed_list("--pooling", set, help).placeholder("WxH").with_commas();
}

void add_image_height(Flags& flags, ResizeOptions& image, const char* help) {
  auto& height = flags.keep<std::optional<int>>();
  flags.number("--image-height", height, help, {4, 256});
  flags.once_parsed([&flags, &image, &height] {
    if (!height) return;
    detail::require(!flags["--image-shape"].given(),
                    "--image-height keeps the aspect, and --image-shape stretches: give only one");
    image.width = 0;
    image.height = *height;
  });
}

void add_augment(Flags& flags, bool& augment) {
  flags.toggle("--augment,!--no-augment", augment,
               "Warp, blur, add noise, change the contrast and invert, at random");
}

}  // namespace millstream::command
