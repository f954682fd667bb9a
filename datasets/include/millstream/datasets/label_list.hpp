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

struct LabelListOptions {
  Unlabelled unlabelled = Unlabelled::drop_empty;
};

/// Streams a UTF-8 list of images and their labels, in either of two forms:
///
///     word_1.png, "OPEN"
///     word_1.png<TAB>OPEN
///
/// Paths start from the list's folder. A line that cannot be read becomes a failed sample.
Reader<Example<File, std::string>> label_list(const std::filesystem::path& path,
                                              const LabelListOptions& options = {});

namespace detail {
/// Every label of the list, empty ones too. With no samples to make, this is a few times as fast as the
/// reader.
void for_each_label(const std::filesystem::path& list, OnError on_error,
                    const std::function<void(std::string_view, Origin)>& visit);
}  // namespace detail

}  // namespace millstream
