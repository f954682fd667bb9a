#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>

#include "millstream/readers/example.hpp"
#include "millstream/readers/file.hpp"

namespace millstream {

/// What `label_list` does with a line that has an empty label, or only a path.
enum class Unlabelled : std::uint8_t {
  drop_empty,  ///< A line with an empty label is dropped, and a line with only a path is a bad sample.
  keep_empty,  ///< A line with an empty label is kept, and a line with only a path is a bad sample.
  keep_all,    ///< Every line is kept, as for prediction. A missing label becomes an empty one.
};

/// The syntax of a label list.
enum class ListFormat : std::uint8_t {
  /// Recognises the form from the list's first 64 KiB. What could be read in two ways is an error.
  detect,
  icdar,    ///< ICDAR's form, `a.png, "NO, 7"`. Inside the quotes, a backslash escapes a quote or itself.
  tab,      ///< PaddleOCR's form: a path, a tab and the label, in which quotes are ordinary characters.
  space,    ///< A path, a space and the label, in which quotes are ordinary characters.
  easyocr,  ///< EasyOCR's form: a path, a comma and the label, in which quotes are ordinary characters.
  csv,      ///< CSV with any usual separator, as in `a.png,"NO, 7"`. Inside quotes, a quote is doubled.
  mjsynth,  ///< MJSynth's form, `1_word_55044.jpg 55044`. The label is the word in the file's name.
  json,     ///< JSON Lines, an array of records, MMOCR's `data_list`, or docTR's map of names to labels.
  lmdb,     ///< An LMDB's file, or a folder that has a `data.mdb` in it or below it.
};

/// Options for `label_list`.
struct LabelListOptions {
  Unlabelled unlabelled = Unlabelled::drop_empty;
  /// Name a form to read a list that detection refuses as ambiguous.
  ListFormat format = ListFormat::detect;
  /// The folder from which relative image paths start; by default, the list's own folder.
  std::string image_root;
  /// The list's text encoding, by any name that iconv knows, such as "cp1252"; by default, UTF-8.
  std::string encoding;
};

/// Streams the image files and labels that a label list or an LMDB names, in the list's order. A text list
/// may be gzipped. The images are left for a later stage to read. A line that cannot be parsed is a bad
/// sample, whose error gives the line's number.
///
///     label_list("labels.json", {.image_root = "imgs"}) | shuffle() | decode_image()
Reader<Example<File, std::string>> label_list(const std::filesystem::path& path,
                                              const LabelListOptions& options = {});

namespace detail {
/// Every label of the list, empty ones too. With no samples to make, this is a few times as fast as the
/// reader. `skip` is told of each line that cannot be read; without it, such a line is thrown.
void for_each_label(const std::filesystem::path& list, const LabelListOptions& options,
                    const std::function<void(std::string_view, Origin)>& visit,
                    const std::function<void(const Error&)>& skip = {});

/// Whether `path` is an LMDB's file, or a folder with one in it or below it.
bool holds_lmdb(const std::filesystem::path& path);
}  // namespace detail

}  // namespace millstream
