#include <algorithm>
#include <filesystem>
#include <optional>

#include "lists.hpp"
#include "millstream/command/log.hpp"
#include "millstream/command/shared_flags.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "ocr.hpp"

namespace millstream::command {
namespace {

struct Dict {
  std::vector<std::string> lists;
  std::string out;
  std::string from;
  std::string format;  ///< By default, that of `out`.
  DictionaryOptions options;
};

/// An empty file, such as mktemp makes, has no ids to keep.
std::optional<LabelDictionary> dictionary_at(const std::string& path) {
  const FileStatus status = detail::stat_file(path);
  if (status.kind == FileKind::absent || (status.kind == FileKind::file && status.size == 0))
    return std::nullopt;
  LabelDictionary dictionary = LabelDictionary::load(path);
  // Any column of short values would load.
  if (3 * std::ssize(idle_entries(dictionary)) > dictionary.size())
    throw Error({path}, {},
                "the file already exists, and too many of its lines repeat or are no symbols for it to be a "
                "dictionary",
                "choose another name; --from can start from this file");
  return dictionary;
}

bool keeps_ids(const LabelDictionary& before, const LabelDictionary& after) {
  return before.size() <= after.size() &&
         std::ranges::equal(before.entries(), after.entries().first(before.size()), {}, &SymbolCount::symbol,
                            &SymbolCount::symbol);
}

DictionaryFormat format_to_write(const Dict& flags, const std::optional<LabelDictionary>& existing) {
  if (flags.format.empty()) return existing ? existing->format() : DictionaryFormat::counted;
  return flags.format == "plain" ? DictionaryFormat::plain : DictionaryFormat::counted;
}

Report run(const Dict& flags, const Common& common) {
  detail::require(!flags.lists.empty() || !flags.from.empty() || !flags.options.alphabet.empty(),
                  "give label lists, --from or --alphabet");
  const std::optional<LabelDictionary> existing = dictionary_at(flags.out);
  const std::optional<LabelDictionary> start =
      flags.from.empty() ? existing : LabelDictionary::load(flags.from, {.space = flags.options.space});

  SymbolCounter counter;
  std::uint64_t labels = 0;
  std::uint64_t skipped = 0;
  const auto skip = [&skipped](const Error& error) {
    ++skipped;
    log(std::string("warning: skipped ") + error.what());
  };
  for (const std::string& list : flags.lists) labels += count_symbols(list, common, counter, skip);

  const LabelDictionary dictionary =
      start ? start->extended(counter, flags.options) : LabelDictionary(counter, flags.options);
  if (existing && !keeps_ids(*existing, dictionary))
    throw Error({flags.out}, {}, "the ids in this dictionary would change",
                "choose another file, or delete it");
  dictionary.save(flags.out, format_to_write(flags, existing));

  std::uint64_t unknown = 0;
  for (const SymbolCount& entry : dictionary.missing(counter)) unknown += entry.count;
  warn_of_unknown_symbols(flags.out, dictionary, counter);
  warn_of_idle_entries(flags.out, dictionary);
  return Report()
      .add("dictionary", flags.out)
      .add("samples", labels)
      .add("skipped", skipped)
      .add("entries", dictionary.entries().size())
      .add("added", dictionary.entries().size() - (start ? start->entries().size() : 1))
      .add("unknown", unknown);
}

}  // namespace

Action declare_dict(Flags& flags) {
  // Any file passes as this kind. One that exists is read and extended, so its reader is the judge.
  constexpr Output dictionary{.placeholder = "DICTIONARY"};
  auto& own = flags.keep<Dict>();
  flags.describe(
      "A dictionary has one symbol a line, and a symbol's id is its line's number, counted from 0. A new "
      "dictionary is ordered by falling count and then by code point. It ends with `<unk>`, which stands for "
      "every other symbol.");
  flags.describe(
      "If the file exists, it is extended: every id stays, and new symbols follow. Symbols that occur in the "
      "lists take their counts from them, so extending twice with the same lists changes nothing.");
  flags.add_example("train/labels.txt more/labels.csv --out dict.txt");
  flags.describe_result(
      "With --json, the result has `dictionary`, `samples`, `skipped`, `entries`, `added` and `unknown`, "
      "which counts the uses of symbols that were left out.");
  flags.texts("lists", own.lists, "Names the label lists. None is needed with --from or --alphabet.")
      .placeholder("FILE");
  flags.output("--out", own.out, dictionary, "Names the dictionary to write or to extend.").required();
  flags
      .path("--from", own.from, "FILE",
            "Names a dictionary to start from. Its ids are kept, and the file is left as it is.")
      .replaceable();
  flags
      .choice("--format", own.format,
              "Chooses whether each line has a symbol, a tab and its count, or only the symbol, as for "
              "PaddleOCR and MMOCR.",
              {"counted", "plain"})
      .default_help("The default is the format that the file has, or counted for a new file.");
  flags
      .toggle("--graphemes", own.options.rules.graphemes,
              "Makes each grapheme cluster a symbol, such as a letter with its marks. Otherwise a symbol is "
              "a code point, after NFC. The dictionary stores this rule.")
      .shown_default("");
  flags
      .toggle("--fold-case", own.options.rules.fold_case,
              "Applies Unicode's full case folding to the labels, so that capitals count as small letters. "
              "The dictionary stores this rule.")
      .shown_default("");
  flags.number("--min-count", own.options.min_count, "Adds only the symbols that occur at least N times.");
  flags.text("--alphabet", own.options.alphabet, "Adds these symbols, in this order, and no others.")
      .excludes("--min-count");
  flags
      .toggle("--space", own.options.space,
              "Adds a space, if the dictionary has none. With --from, it comes before an appended `<unk>`, "
              "where PaddleOCR's `use_space_char` puts it.")
      .shown_default("");
  add_list_flags(flags);
  flags
      .choice("--on-error", flags.common().on_error,
              "Chooses whether a bad line ends the command, or is left out with a warning.", {"fail", "skip"})
      .under(headings::lists);
  return [&own](const Common& common) { return run(own, common); };
}

}  // namespace millstream::command
