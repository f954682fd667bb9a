#include "millstream/datasets/label_list.hpp"

#include <fmt/core.h>

#include <utility>

#include "list_syntax.hpp"
#include "millstream/pipeline/source.hpp"
#include "millstream/readers/detail/line_reader.hpp"

namespace millstream {
namespace {

namespace fs = std::filesystem;
using detail::ListForm;
using Entry = Example<File, std::string>;

/// Turns the lines of one list into samples.
class ListParser {
 public:
  ListParser(const fs::path& list, LabelListOptions options)
      : folder_(list.has_parent_path() ? list.parent_path() / "" : ""), options_(options) {}

  detail::ListLine parse(std::string_view line) {
    // Lists joined with cat keep each one's byte order mark.
    if (line.starts_with("\uFEFF")) line.remove_prefix(3);
    const bool first = !std::exchange(started_, true);
    // One line with a separator settles the form, since a later one alone might pass for either.
    if (!form_) form_ = detail::form_of(line);
    detail::ListLine parsed = detail::parse_list_line(line, form_.value_or(ListForm::tab));
    if (!parsed.label && options_.unlabelled != Unlabelled::keep_all)
      throw Error("the line has no label", expectation());

    std::error_code ignored;
    if (first && !fs::path(parsed.path).has_extension() && !fs::exists(resolved(parsed.path), ignored)) {
      throw Error(fmt::format("'{}' is not an image file", parsed.path),
                  "if this line is a header, delete it");
    }
    return parsed;
  }

  Entry entry(std::string_view line) {
    auto [path, label] = parse(line);
    return {{resolved(path)}, std::move(label).value_or("")};
  }

 private:
  std::string resolved(const std::string& path) const {
    return path.starts_with('/') ? path : folder_ + path;
  }

  const char* expectation() const {
    if (form_ == ListForm::tab) return "the lines of this list hold a path, a tab and a label";
    if (form_ == ListForm::comma) return R"(the lines of this list look like: word.png, "label")";
    return R"(write each line as word.png, "label" or as a path, a tab and a label)";
  }

  std::string folder_;
  LabelListOptions options_;
  std::optional<ListForm> form_;
  bool started_ = false;
};

/// Spreadsheets save an empty row as its separators.
bool is_blank(std::string_view line) { return line.find_first_not_of(" \t,") == std::string_view::npos; }

}  // namespace

void detail::for_each_label(const fs::path& list, OnError on_error,
                            const std::function<void(std::string_view, Origin)>& visit) try {
  LineReader lines(list);
  ListParser parser(list, {});
  while (const auto line = lines.next()) {
    try {
      if (!is_blank(*line)) visit(parser.parse(*line).label.value_or(""), lines.origin());
    } catch (const Error&) {
      if (on_error == OnError::fail) std::rethrow_exception(blame(lines.origin(), "label_list"));
    }
  }
} catch (const Error&) {
  std::rethrow_exception(blame({}, "label_list"));
}

Reader<Entry> label_list(const fs::path& path, const LabelListOptions& options) {
  const auto body = [path, options](Source<Entry> source) -> Sequence<Entry> {
    detail::LineReader lines(path, {}, source.stop());
    ListParser parser(path, options);
    while (const auto line = lines.next()) {
      if (is_blank(*line)) continue;
      Slot<Entry> slot = source.slot(lines.origin().line, [&] { return parser.entry(*line); });
      if (slot.value && slot.get().label.empty() && options.unlabelled == Unlabelled::drop_empty) continue;
      co_yield std::move(slot);
    }
  };
  return source<Entry>({.name = "label_list",
                        .version = detail::version_of(options.unlabelled),
                        .file = path,
                        .fingerprint = [path] { return detail::hash_contents(path); },
                        .blocking = Blocking::always},
                       body);
}

}  // namespace millstream
