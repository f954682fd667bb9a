#include <fmt/format.h>

#include <filesystem>
#include <iomanip>
#include <sstream>

#include "flags/commands.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "training/interruption.hpp"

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
  const fs::path images = fs::path(flags.out) / "images";
  auto words = rendered_words(flags.rendering.options(common)).open(common.open());
  catch_interruptions();
  refuse_to_overwrite(flags.out, "labels.txt");
  // Of two processes, only one can make the folder.
  if (std::error_code failure; !fs::create_directories(images, failure)) {
    refuse_to_overwrite(flags.out, "images");
    throw Error({images.native()}, {}, failure.message());
  }

  std::uint64_t count = 0;
  try {
    std::ostringstream lines;
    for (const auto& [image, label] : words) {
      expect_no_interruption();
      const std::string name = fmt::format("images/word_{:06}.png", ++count);
      save_png(fs::path(flags.out) / name, image);
      lines << name << ", " << std::quoted(label) << '\n';
    }
    detail::replace_file(list, lines.str());
  } catch (...) {
    std::error_code ignored;
    fs::remove_all(images, ignored);  // Without their list they are of no use, and would be in the way.
    throw;
  }
  return Report().add("list", list.native()).add_rate(count, words.profile().seconds);
}

}  // namespace millstream::command
