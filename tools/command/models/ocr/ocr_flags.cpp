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
  flags.toggle("--scene,!--no-scene", rendering.look.scene,
               "Renders words as if they were cut from photographs: tilted, bent, outlined or shadowed, in "
               "any shade and among other text. Otherwise they are straight, and dark on light.");
}

void add_fonts(Flags& flags, std::vector<std::filesystem::path>& fonts) {
  const auto set = [&fonts](const Words& paths) { fonts.assign(paths.begin(), paths.end()); };
  flags
      .paths("--font", set,
             "Names local font files, or folders of `.ttf`, `.otf` and `.ttc` files. A word is drawn only in "
             "a font that has all its symbols. The first font of a collection is used, and fonts of dingbats "
             "in a folder are left out.")
      .default_help("The default is DejaVu Sans, Serif and Sans Mono.");
}

void add_pooling(Flags& flags, std::vector<ops::Window>& pooling) {
  const auto set = [&pooling](const Words& windows) {
    for (const std::string& window : windows) pooling.push_back(parse_size("--pooling", window));
  };
  flags
      .parsed_list("--pooling", set,
                   "Sets the pooling window after each group of convolutions, as in 2x2,2x2,1x2.")
      .default_help("The default is 2x2 twice, and then 1x2.")
      .placeholder("WxH")
      .with_commas();
}

void add_image_height(Flags& flags, ResizeOptions& image) {
  auto& height = flags.keep<std::optional<int>>();
  flags.number("--image-height", height,
               "Scales every image to this height, keeps its aspect ratio, and batches lines by their width. "
               "It cannot be combined with --image-shape.",
               {4, 256});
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
               "Distorts each image at random: it is warped, blurred and given noise, its contrast changes, "
               "and it may be inverted.");
}

}  // namespace millstream::command
