#include <fmt/core.h>

#include <filesystem>

#include "commands.hpp"
#include "lists.hpp"
#include "millstream/datasets.hpp"

namespace millstream::command {
namespace {

using ListedWord = Example<File, std::string>;

/// A damaged image, or one in another format, is known only by its name. It should get the decoder's
/// message, and be neither passed over nor read as a list.
bool is_image(const File& file) {
  std::error_code ignored;
  return detail::has_extension(file.path, detail::image_extensions()) ||
         (std::filesystem::is_regular_file(file.path, ignored) && detail::starts_like_an_image(file));
}

Reader<ListedWord> words_in(const std::string& input) {
  if (std::filesystem::is_directory(input)) {
    return list_files(input) | filter(is_image) |
           map("no_label", [](File file) { return ListedWord{std::move(file)}; });
  }
  if (is_image({input})) {
    return source<ListedWord>("image", [input](Source<ListedWord> source) -> Sequence<ListedWord> {
      source.begin_file(input);
      co_yield source.slot(0, [&input] { return ListedWord{{input}}; });
    });
  }
  expect_rereadable(input);
  return label_list(input, {.unlabelled = Unlabelled::keep_all});
}

}  // namespace

Report run(const Infer& flags, const Common& common) {
  Ocr ocr = Ocr::load(flags.checkpoint, common.network().scope);
  const Reader<ListedWord> words = words_in(flags.input);
  // Batches hold no paths, so a second run keeps step with them.
  auto entries = words.open(
      {.threads = 1, .on_error = common.open().on_error, .max_skipped = 1, .on_skip = [](const Error&) {}});
  auto entry = entries.begin();
  if (entry == entries.end()) throw Error({flags.input}, {}, "there is no image to read");

  Report::Records readings;
  for (const Batch& batch : ocr.batches(words, flags.batch_size).open(common.open())) {
    const Origin* origin = batch.origins().data();
    for (const std::string& text : ocr.predict(batch)) {
      for (const std::string row = to_string(*origin++); to_string(entries.origin()) != row;)
        ++entry;  // Skipped.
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
