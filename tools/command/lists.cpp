#include "lists.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "report.hpp"

namespace millstream::command {

SurveyedList::SurveyedList(const std::string& path, const Common& common)
    : path(path), words(label_list(path)) {
  expect_rereadable(path);
  std::uint64_t empty = 0;
  std::string first_empty;
  // Lines that are skipped are left for the real pass to report.
  detail::for_each_label(path, common.open().on_error, [&](std::string_view label, Origin origin) {
    if (!label.empty()) {
      ++count;
      symbols.add(label);
    } else if (empty++ == 0) {
      first_empty = to_string(origin);
    }
  });
  if (count == 0) throw Error({path}, {}, "the list has no labelled image");
  if (empty > 0)
    log(fmt::format("{}: warning: the label is empty; lines dropped for that: {}", first_empty, empty));
}

void SurveyedList::warn_of_unknown_symbols(const LabelDictionary& dictionary) const {
  constexpr std::size_t most_shown = 20;
  const std::vector<SymbolCount> missing = dictionary.missing(symbols);
  if (missing.empty()) return;
  std::string shown;
  for (const auto& [symbol, uses] : std::span(missing).first(std::min(missing.size(), most_shown)))
    shown += fmt::format(" '{}' ({})", symbol, uses);
  if (missing.size() > most_shown) shown += fmt::format(" and {} more", missing.size() - most_shown);
  log(fmt::format("{}: warning: not in the dictionary, and so <unk>:{}", path, shown));
}

void expect_rereadable(const std::string& path) {
  std::error_code ignored;
  if (std::filesystem::is_other(path, ignored)) {
    throw Error({path}, {}, "the list is read more than once, so it must be a regular file");
  }
}

}  // namespace millstream::command
