#include "lists.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "millstream/command/log.hpp"
#include "millstream/datasets.hpp"
#include "millstream/datasets/detail/label_doubts.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "millstream/readers/detail/shard_images.hpp"

namespace millstream::command {

void expect_label_list(const std::string& path) {
  if (detail::has_scheme(path)) return;
  const bool is_folder = detail::kind_of(path) == FileKind::folder && !detail::holds_lmdb(path);
  const bool is_image = detail::has_extension(path, detail::image_extensions());
  if (!is_folder && !is_image && !path.ends_with(".tar")) return;
  std::string hint =
      R"(a label list is a text file with a line for each image, such as: images/1.png, "OPEN")";
  for (const char* name : {"gt.txt", "labels.txt"}) {
    const std::string list = std::filesystem::path(path) / name;
    if (is_folder && detail::kind_of(list) == FileKind::file) hint = fmt::format("did you mean {}?", list);
  }
  const char* file_kind = is_image ? "an image" : "an archive";
  throw Error({path}, {}, fmt::format("this is {}, and not a label list", is_folder ? "a folder" : file_kind),
              hint);
}

SurveyedList::SurveyedList(const std::string& path, const Common& common)
    : path(path), words(label_list(path, common.list)) {
  expect_rereadable(path);
  // Lines that are skipped are left for the real pass to report.
  count = count_symbols(path, common, symbols, [](const Error&) {});
}

void SurveyedList::warn_of_unknown_symbols(const LabelDictionary& dictionary) const {
  command::warn_of_unknown_symbols(path, dictionary, symbols);
}

std::uint64_t count_symbols(const std::string& path, const Common& common, SymbolCounter& symbols,
                            const std::function<void(const Error&)>& skip) {
  expect_label_list(path);
  std::uint64_t count = 0;
  std::uint64_t empty = 0;
  std::string first_empty;
  detail::LabelPatterns patterns;
  std::uint64_t joined = 0;
  std::string first_joined;
  const auto visit = [&](std::string_view label, Origin origin) {
    if (const auto doubt = detail::joined_line_in(label, path, common.list); doubt && joined++ == 0)
      first_joined = fmt::format("{}: warning: {}", to_string(origin), *doubt);
    if (!label.empty()) {
      ++count;
      symbols.add(label);
      patterns.add(label);
    } else if (empty++ == 0) {
      first_empty = to_string(origin);
    }
  };
  detail::for_each_label(path, common.list, visit, common.on_error == "skip" ? skip : nullptr);
  if (count == 0) throw Error({path}, {}, "the list has no labelled image");
  if (empty > 0)
    log(fmt::format("{}: warning: the label is empty; lines dropped for that: {}", first_empty, empty));
  if (joined > 0) log(detail::one_line(fmt::format("{}; such lines: {}", first_joined, joined)));
  if (const auto pattern = patterns.suspect())
    log(detail::one_line(fmt::format("{}: warning: {}", path, *pattern)));
  return count;
}

void warn_of_unknown_symbols(const std::string& path, const LabelDictionary& dictionary,
                             const SymbolCounter& symbols) {
  constexpr std::size_t most_shown = 20;
  const std::vector<SymbolCount> missing = dictionary.missing(symbols);
  if (missing.empty()) return;
  std::string shown;
  for (const auto& [symbol, uses] : std::span(missing).first(std::min(missing.size(), most_shown)))
    shown += fmt::format(" '{}' ({})", symbol, uses);
  if (missing.size() > most_shown) shown += fmt::format(" and {} more", missing.size() - most_shown);
  log(fmt::format("{}: warning: not in the dictionary, and so <unk>:{}", path, shown));
}

std::vector<std::int32_t> idle_entries(const LabelDictionary& dictionary) {
  std::vector<std::int32_t> idle;
  for (std::int32_t id = 0; id < dictionary.size(); ++id) {
    const bool reached = dictionary.encode(dictionary.entries()[id].symbol) == std::vector{id};
    if (!reached && id != dictionary.unknown_id()) idle.push_back(id);
  }
  return idle;
}

void warn_of_idle_entries(const std::string& path, const LabelDictionary& dictionary) {
  const std::vector<std::int32_t> idle = idle_entries(dictionary);
  constexpr std::size_t most_shown = 5;
  for (const std::int32_t id : std::span(idle).first(std::min(idle.size(), most_shown))) {
    const std::string& symbol = dictionary.entries()[id].symbol;
    log(fmt::format(
        "{}:{}: warning: no label is encoded to {}", path, id + 1,
        symbol.empty()
            ? "this empty line; if it stood for a space, put the space back"
            : fmt::format("'{}', which is several symbols or the same as another line's", symbol)));
  }
  if (idle.size() > most_shown)
    log(fmt::format("{}: warning: more such lines: {}", path, idle.size() - most_shown));
}

}  // namespace millstream::command
