#include "millstream/datasets/audit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>

#include "millstream/datasets/detail/label_doubts.hpp"
#include "millstream/datasets/ocr.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "millstream/readers/decode_image.hpp"
#include "millstream/readers/detail/text.hpp"

namespace millstream {
namespace {

struct InspectedWord {
  std::string label;
  std::uint64_t pixels = 0;  ///< A hash.
  bool missing = false;
  std::string fault;
  int width = 0;
  int height = 0;
};

InspectedWord inspect_word(Example<File, std::string> word) {
  InspectedWord result{std::move(word.label)};
  if (result.label.empty()) return result;  // Training never opens its image.
  try {
    result.missing = true;
    const FileBytes bytes = load_file(word.input);
    result.missing = false;
    const Image image = detail::decode_file(bytes, {.color = Color::gray});
    result.pixels = detail::key_of(image, 0).low;
    result.width = image.width;
    result.height = image.height;
  } catch (const Error& error) {
    detail::rethrow_if_run_fault();
    result.fault = error.cause();
    result.missing = result.missing && detail::kind_of(word.input.path) == FileKind::absent;
  }
  return result;
}

/// With its code points, since many symbols are invisible or look like others.
std::string describe_symbol(const std::string& symbol) {
  std::string text = fmt::format("'{}'", symbol);
  for (const char32_t point : detail::symbols_of(symbol))
    text += fmt::format(" U+{:04X}", std::uint32_t{point});
  return text;
}

class Auditor {
 public:
  Auditor(const AuditOptions& options, const std::function<void(const Finding&)>& report)
      : options_(options), report_(report) {
    summary_.frames = frames_in(options.width);
  }

  void read(const std::string& list, bool training) {
    LabelListOptions keeping = options_.list;
    keeping.unlabelled = Unlabelled::keep_empty;
    const auto bad_line = [this](const Error& error) {
      ++summary_.samples;
      note(Kind::bad_line, {error.file(), error.line()},
           error.hint().empty() ? error.cause() : fmt::format("{}; {}", error.cause(), error.hint()));
    };
    auto run = (label_list(list, keeping) | map({"check", {}, Blocking::sometimes}, &inspect_word))
                   .open({.threads = options_.threads,
                          .on_error = OnError::skip,
                          .max_skipped = 1,
                          .on_skip = bad_line});
    bool labelled = false;
    detail::LabelPatterns patterns;
    for (const InspectedWord& word : run) {
      labelled = labelled || !word.label.empty();
      if (!files_.contains(run.origin().file)) files_.emplace(run.origin().file);
      judge(word, {*files_.find(run.origin().file), run.origin().line}, training);
      if (!word.label.empty()) patterns.add(word.label);
      if (auto joined = detail::joined_line_in(word.label, list, keeping))
        note(Kind::joined_lines, run.origin(), *joined);
    }
    if (const auto pattern = patterns.suspect()) note(Kind::label_pattern, {list}, *pattern);
    if (!labelled && run.profile().skipped == 0)
      note(Kind::bad_line, {list}, "the list has no labelled image");
  }

  AuditSummary finish() const {
    for (const auto& [symbol, use] : symbols_) {
      const auto& dictionary = options_.dictionary;
      if (dictionary ? dictionary->id_of(symbol) == dictionary->unknown_id() : use.training == 0) {
        note(Kind::unknown_symbol, use.first,
             fmt::format("{} is not in the {}; uses: {}", describe_symbol(symbol),
                         dictionary ? "dictionary" : "training labels", use.all));
      } else if (use.training < options_.rare_below) {
        note(Kind::rare_symbol, use.first,
             fmt::format("{}; uses in training: {}", describe_symbol(symbol), use.training));
      }
    }
    return summary_;
  }

 private:
  using Kind = Finding::Kind;
  struct FirstImage {
    Origin origin;
    std::size_t label;  ///< A hash.
    bool training;
  };
  struct SymbolUse {
    Origin first;
    std::uint64_t all = 0;
    std::uint64_t training = 0;
  };

  void note(Kind kind, Origin origin, std::string message) const {
    report_({kind, std::string(origin.file), origin.line, std::move(message)});
  }

  void judge(const InspectedWord& word, Origin origin, bool training) {
    ++summary_.samples;
    if (word.label.empty()) return note(Kind::empty_label, origin, "the sample is dropped");
    if (word.fault.empty()) {
      compare_image(word, origin, training);
    } else {
      note(word.missing ? Kind::missing_image : Kind::unreadable_image, origin, word.fault);
    }

    const auto symbols =
        (options_.dictionary ? options_.dictionary->rules() : SymbolRules()).split(word.label);
    for (const std::string& symbol : symbols) {
      SymbolUse& use = symbols_.try_emplace(symbol, SymbolUse{origin}).first->second;
      ++use.all;
      use.training += static_cast<std::uint64_t>(training);
    }

    if (fits(word, frames_for(symbols), origin) && training && word.fault.empty()) ++summary_.usable;
  }

  std::int64_t frames_in(std::int64_t width) const {
    return (width + options_.columns_per_frame - 1) / options_.columns_per_frame;
  }

  bool fits(const InspectedWord& word, std::int64_t needed, Origin origin) {
    const std::int64_t width = (needed - 1) * options_.columns_per_frame + 1;
    summary_.width_needed = std::max(summary_.width_needed, width);
    const bool stretches = options_.width > 0;
    if (!stretches && !word.fault.empty()) return false;
    const std::int64_t frames =
        frames_in(stretches ? options_.width
                            : std::min(line_width(word.width, word.height, options_.height),
                                       std::int64_t{widest_line} * options_.height));
    summary_.frames = std::max(summary_.frames, frames);
    if (needed <= frames) return true;
    note(Kind::too_long, origin,
         fmt::format("'{}' needs {} frames, not {}; {}", word.label, needed, frames,
                     stretches ? fmt::format("a width of {} fits it", width)
                               : "the image may be upright, or show less than the label"));
    return false;
  }

  /// CTC needs a blank between equal neighbours, and two unknown symbols are equal.
  std::int64_t frames_for(const std::vector<std::string>& symbols) const {
    const auto& dictionary = options_.dictionary;
    std::int64_t frames = std::ssize(symbols);
    for (std::size_t i = 1; i < symbols.size(); ++i) {
      const bool equal = dictionary ? dictionary->id_of(symbols[i - 1]) == dictionary->id_of(symbols[i])
                                    : symbols[i - 1] == symbols[i];
      if (equal) ++frames;
    }
    return frames;
  }

  void compare_image(const InspectedWord& word, Origin origin, bool training) {
    const bool folds = options_.dictionary && options_.dictionary->rules().fold_case;
    const std::size_t label =
        std::hash<std::u32string>()(folds ? detail::case_folded(word.label) : detail::symbols_of(word.label));
    const auto [place, added] = images_.try_emplace(word.pixels, FirstImage{origin, label, training});
    if (added) return;
    const FirstImage& first = place->second;
    const std::string where = to_string(first.origin);
    if (first.training != training) {
      note(Kind::shared_image, origin, "the image is also trained on, at " + where);
    } else if (first.label == label) {
      note(Kind::duplicate, origin, "the same image and label are at " + where);
    } else {
      note(Kind::conflict, origin, "the same image has another label at " + where);
    }
  }

  const AuditOptions& options_;
  const std::function<void(const Finding&)>& report_;
  AuditSummary summary_;
  std::set<std::string, std::less<>> files_;  // What the origins below point at.
  std::unordered_map<std::uint64_t, FirstImage> images_;
  std::map<std::string, SymbolUse> symbols_;
};

}  // namespace

AuditSummary audit_label_lists(const AuditOptions& options,
                               const std::function<void(const Finding&)>& report) {
  detail::require(options.width >= 0 && options.height > 0 && options.columns_per_frame > 0,
                  "audit: the image's size and the columns per frame must be at least 1");
  Auditor auditor(options, report);
  for (const std::string& list : options.train) auditor.read(list, true);
  for (const std::string& list : options.test) auditor.read(list, false);
  return auditor.finish();
}

}  // namespace millstream
