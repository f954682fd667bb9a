#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "lists/cursor.hpp"
#include "lists/line_layout.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "millstream/pipeline/detail/urls.hpp"
#include "millstream/readers/detail/text.hpp"

namespace millstream::detail {
namespace {

/// Such as .png or .jp2, but not the end of "Total 3.5".
bool ends_with_extension(std::string_view path) {
  const auto is_letter = [](char c) { return (c | ' ') >= 'a' && (c | ' ') <= 'z'; };
  std::size_t start = path.size();
  while (start > 0 && (is_letter(path[start - 1]) || is_digits(path.substr(start - 1, 1)))) --start;
  return start > 0 && start < path.size() && path[start - 1] == '.' && is_letter(path[start]);
}

class TextList final : public ListCursor {
 public:
  TextList(LineReader lines, const LabelListOptions& options)
      : lines_(std::move(lines)),
        parser_(find_layout(lines_.peek(list_head_size), std::string(lines_.origin().file), options)),
        root_(lines_.origin().file, options),
        needs_labels_(options.unlabelled != Unlabelled::keep_all) {}

  bool advance() override {
    while (const auto line = lines_.next()) {
      // Lists joined with cat keep each one's byte order mark and header.
      line_ = without_byte_order_mark(*line);
      const LineLayout& layout = parser_.layout();
      if (lines_.origin().line >= layout.first_line && !is_blank_row(line_) && line_ != layout.header)
        return true;
    }
    return false;
  }

  ListEntry entry() override {
    const ListEntry entry = parser_.parse(line_);
    if (!entry.label && needs_labels_) throw Error("the line has no label", expectation());
    // Otherwise a title, a total or a header in other words would pass for a sample.
    if (!ends_with_extension(entry.path) && !is_remote(entry.path) &&
        kind_of(root_.resolve(entry.path)) != FileKind::file) {
      throw Error(
          fmt::format("'{}' is not an image file", one_line(std::string(entry.path))),
          "a header should name the columns filename and label, and without one the path comes first");
    }
    return entry;
  }

  Origin origin() const override { return lines_.origin(); }

 private:
  std::string expectation() const {
    const char separator = parser_.layout().separator;
    return fmt::format("write a path, {} and a label, or name the columns filename and label in a header",
                       separator == '\t' ? "a tab" : fmt::format("'{}'", separator));
  }

  LineReader lines_;
  LineParser parser_;
  ImageRoot root_;
  bool needs_labels_;
  std::string_view line_;
};

}  // namespace

std::unique_ptr<ListCursor> open_text_list(LineReader lines, const LabelListOptions& options) {
  return std::make_unique<TextList>(std::move(lines), options);
}

}  // namespace millstream::detail
