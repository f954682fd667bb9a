#include <fmt/format.h>

#include <filesystem>
#include <iomanip>
#include <sstream>

#include "millstream/pipeline/detail/files.hpp"
#include "ocr.hpp"
#include "ocr_flags.hpp"
#include "training/interruption.hpp"

namespace millstream::command {
namespace {

namespace fs = std::filesystem;

struct Synth {
  std::string out;
  Rendering rendering;
};

Report run(const Synth& flags, const Common& common) {
  detail::expect_local(flags.out, "a folder that is written");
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

}  // namespace

Action declare_synth(Flags& flags) {
  auto& own = flags.keep<Synth>();
  RenderOptions& look = own.rendering.look;
  flags.describe(
      "The words come from --words, or else are random strings. Scripts whose letters join, combine or run "
      "from the right are shaped as they should be. If the command is killed with SIGKILL, delete the folder "
      "`images` that it had begun.");
  flags.add_example("--out train --count 4000");
  flags.describe_result(
      "With --json, the result has `list` (the label list's path), `samples`, `seconds` and "
      "`samples_per_second`.");
  flags.output("--out", own.out, outputs::folder, "Names the folder for `labels.txt` and `images`.")
      .required();
  flags.number("--count", look.count, "Sets the number of images.");
  add_rendering(flags, own.rendering,
                "Names a list of words or phrases, one a line, to pick from at random. Each line is taken as "
                "it is, and one that is listed twice comes twice as often. A list with tabs, or with quotes "
                "or a final comma on most lines, is refused.");
  add_encoding(flags, flags.common().list.encoding, "the word list").needs("--words");
  flags.list_under("Random strings");
  flags.text("--alphabet", look.alphabet, "Gives the symbols of the random strings.").excludes("--words");
  flags.number("--min-length", look.min_length, "Sets the number of symbols in the shortest random string.")
      .excludes("--words");
  flags.number("--max-length", look.max_length, "Sets the number of symbols in the longest random string.")
      .excludes("--words");
  add_seed(flags);
  return [&own](const Common& common) { return run(own, common); };
}

}  // namespace millstream::command
