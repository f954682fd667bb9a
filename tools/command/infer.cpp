#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "commands.hpp"
#include "lists.hpp"
#include "millstream/pipeline/sources.hpp"
#include "millstream/readers/list_files.hpp"

namespace millstream::command {
namespace {

using Word = Example<File, std::string>;

bool is_named_like_an_image(const std::filesystem::path& path) {
  std::string extension = path.extension();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  // Those that cannot be decoded are here too: the decoder's message helps more than the list parser's.
  constexpr std::array extensions{".jpg", ".jpeg", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp"};
  return std::ranges::count(extensions, extension) > 0;
}

Reader<Word> words_in(const std::string& input) {
  if (std::filesystem::is_directory(input)) {
    return list_files(input, {.extensions = {".jpg", ".jpeg", ".png"}}) |
           map("no_label", [](File file) { return Word{std::move(file)}; });
  }
  if (is_named_like_an_image(input)) {
    return source<Word>("image", [input](Source<Word> source) -> Sequence<Word> {
      source.begin_file(input);
      co_yield source.slot(0, [&input] { return Word{{input}}; });
    });
  }
  expect_rereadable(input);
  return label_list(input, {.unlabelled = Unlabelled::keep_all});
}

}  // namespace

Report run(const Infer& flags, const Common& common) {
  Ocr ocr = Ocr::load(flags.checkpoint, common.network().scope);
  const Reader<Word> words = words_in(flags.input);
  // Batches hold no paths, so a second run keeps step with them.
  auto entries = words.open({.threads = 1});
  auto entry = entries.begin();
  if (entry == entries.end()) throw Error({flags.input}, {}, "there is no image to read");

  Report::Records readings;
  for (const Batch& batch : ocr.batches(words, flags.batch_size).open(common.open())) {
    for (const std::string& text : ocr.predict(batch)) {
      if (common.json) {
        readings.push_back({{"image", entry->input.path}, {"text", text}});
        if (!entry->label.empty()) readings.back()["label"] = entry->label;
      } else {
        fmt::print("{}\t{}\n", entry->input.path, text);
      }
      ++entry;
    }
  }
  return common.json ? Report().add("samples", readings.size()).add("readings", readings) : Report();
}

}  // namespace millstream::command
