#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>

#include "millstream/readers/example.hpp"
#include "millstream/readers/file.hpp"

namespace millstream {

/// What becomes of lines without a label.
enum class Unlabelled : std::uint8_t {
  drop_empty,  ///< A line with an empty label is dropped, and one with only a path is an error.
  keep_empty,  ///< The former is kept.
  keep_all,    ///< Both are kept, with an empty label.
};

enum class ListFormat : std::uint8_t {
  detect,   ///< From the list's start. A line that could be read in two ways is an error.
  icdar,    ///< a.png, "say \"no\""
  tab,      ///< A path, a tab and the label as it is.
  space,    ///< The same with a space.
  easyocr,  ///< The same with a comma.
  csv,      ///< a.png,"say ""no""", with any separator.
  mjsynth,  ///< 1_word_55044.jpg 55044
  json,     ///< JSON Lines, an array of records, MMOCR's data_list, or docTR's map of names to labels.
  lmdb,     ///< An LMDB's file, or a folder that has a data.mdb in it or below it.
};

struct LabelListOptions {
  Unlabelled unlabelled = Unlabelled::drop_empty;
  ListFormat format = ListFormat::detect;
  /// Where relative paths start; by default, the list's folder.
  std::string image_root;
  /// A name that iconv knows; by default, UTF-8.
  std::string encoding;
};

/// Streams a list of images and their labels. A line that cannot be read becomes a failed sample.
///
///     label_list("labels.json", {.image_root = "imgs"}) | decode_image()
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
