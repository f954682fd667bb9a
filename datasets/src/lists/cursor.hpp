#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "millstream/datasets/label_list.hpp"
#include "millstream/readers/detail/line_reader.hpp"
#include "millstream/readers/detail/text.hpp"

namespace millstream::detail {

struct ListEntry {
  std::string_view path;
  std::optional<std::string_view> label;
};

/// Walks through a label list of one kind.
class ListCursor {
 public:
  virtual ~ListCursor() = default;

  /// False at the end. An Error from it ends the list.
  virtual bool advance() = 0;
  /// Valid until the next advance. An Error from it concerns only this entry.
  virtual ListEntry entry() = 0;
  virtual Origin origin() const = 0;
};

/// How much of a list's start decides its form.
constexpr std::size_t list_head_size = 1U << 16U;

inline void check_list_text(std::string_view text) {
  if (is_text(text)) return;
  throw Error("the text is not UTF-8",
              "name the list's encoding with --encoding, such as cp1252, gb18030 or utf-16");
}

/// The file that a path in the list stands for.
class ImageRoot {
 public:
  ImageRoot(const std::filesystem::path& list, const LabelListOptions& options);
  std::string resolve(std::string_view path) const;

 private:
  std::string folder_;
};

std::unique_ptr<ListCursor> open_text_list(LineReader lines, const LabelListOptions& options);

bool starts_like_json(std::string_view head);
std::unique_ptr<ListCursor> open_json_list(LineReader lines, const LabelListOptions& options);

bool is_lmdb_file(const std::filesystem::path& path);
/// Its entries' paths need no ImageRoot.
std::unique_ptr<ListCursor> open_lmdb_list(const std::filesystem::path& path,
                                           const LabelListOptions& options);

}  // namespace millstream::detail
