#include <fmt/core.h>

#include <filesystem>
#include <iomanip>
#include <sstream>

#include "commands.hpp"
#include "millstream/pipeline/detail/files.hpp"

namespace millstream::command {

namespace fs = std::filesystem;

std::vector<fs::path> default_fonts() {
  const fs::path folder = "/usr/share/fonts/truetype/dejavu";
  return {folder / "DejaVuSans.ttf", folder / "DejaVuSerif.ttf", folder / "DejaVuSansMono.ttf"};
}

RenderOptions Rendering::options(const Common& common) const {
  RenderOptions options = look;
  if (!words.empty()) options.words = WordList::load(words, common.list.encoding);
  return options;
}

Report run(const Synth& flags, const Common& common) {
  const fs::path list = fs::path(flags.out) / "labels.txt";
  refuse_to_overwrite(flags.out, "labels.txt");
  refuse_to_overwrite(flags.out, "images");

  std::ostringstream lines;
  std::uint64_t count = 0;
  auto words = rendered_words(flags.rendering.options(common)).open(common.open());
  for (const auto& [image, label] : words) {
    const std::string name = fmt::format("images/word_{:06}.png", ++count);
    save_png(fs::path(flags.out) / name, image);
    lines << name << ", " << std::quoted(label) << '\n';
  }
  detail::replace_file(list, lines.str());
  return Report().add("list", list.native()).add_rate(count, words.profile().seconds);
}

}  // namespace millstream::command
