#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "millstream/datasets/label_list.hpp"
#include "millstream/readers/label_dictionary.hpp"

namespace millstream {

/// A problem that `audit_label_lists` found in a label list or in its images.
struct Finding {
  /// The kinds of problem. `bad_line`, `missing_image` and `unreadable_image` would stop a training run that
  /// does not skip bad samples.
  enum class Kind : std::uint8_t {
    bad_line,          ///< A line cannot be parsed, or the whole list has no label.
    missing_image,     ///< The image's file does not exist.
    unreadable_image,  ///< The image's file exists, but cannot be read or decoded.
    empty_label,       ///< The label is empty, so training drops the sample.
    too_long,          ///< The label needs more CTC frames than the image gives, so it cannot be learnt.
    duplicate,         ///< An earlier sample has the same grey pixels and the same label.
    conflict,          ///< An earlier sample has the same grey pixels, but another label.
    shared_image,      ///< A test image has the same grey pixels as a training image.
    unknown_symbol,    ///< A symbol is not in the dictionary. Only its first use is reported.
    rare_symbol,       ///< A symbol is rare in the training labels. Only its first use is reported.
    joined_lines,      ///< The label holds the name of an existing image, so a line end may be missing.
    label_pattern,     ///< Nearly all labels of a list share marks or a form that images rarely show.
  };

  Kind kind;
  std::string file;     ///< The path of the label list, not of the image.
  std::uint64_t line;   ///< The line of the list, counted from 1, or 0 for a finding about the whole list.
  std::string message;  ///< An explanation for people, whose wording may change between releases.
};

/// The lists that `audit_label_lists` checks, and the shape of the recogniser that will train on them.
struct AuditOptions {
  std::vector<std::string> train;  ///< The paths of the training lists.
  std::vector<std::string> test;   ///< The paths of the test lists, if there are any.
  LabelListOptions list;           ///< How all the lists are read. Its `unlabelled` is ignored.
  /// The dictionary that training will use. By default, every symbol of the training labels counts as known.
  std::optional<LabelDictionary> dictionary;
  /// A symbol is rare if it occurs fewer times than this in the training labels.
  std::uint64_t rare_below = 5;
  /// The width in pixels to which images are stretched. With 0, each image keeps its aspect ratio, and gets
  /// its `line_width` at `height`.
  std::int64_t width = 173;
  /// How many columns of pixels the network pools into one CTC frame. An image gives
  /// `ceil(width / columns_per_frame)` frames.
  std::int64_t columns_per_frame = 4;
  int threads = 0;  ///< The threads that decode images; 0 means one for each available core.
  int height = 32;  ///< The height in pixels to which images are scaled when `width` is 0.
};

/// The totals of `audit_label_lists`.
struct AuditSummary {
  /// The samples in all training and test lists, including bad ones.
  std::uint64_t samples = 0;
  /// The training samples that can be learnt: their image is readable, and their label fits its frames.
  std::uint64_t usable = 0;
  /// The largest number of CTC frames that an image gives.
  std::int64_t frames = 0;
  /// The least image width, in pixels, at which every label fits.
  std::int64_t width_needed = 0;
};

/// Checks label lists before training, as `millstream check` does, and decodes every image to do so.
/// It calls `report` on the calling thread for each finding, in the order of the lists; findings about
/// symbols come last. Throws an Error only if a list cannot be read at all.
///
///     audit_label_lists({.train = {"gt.txt"}}, [](const Finding& f) { std::cout << f.message << '\n'; });
AuditSummary audit_label_lists(const AuditOptions& options,
                               const std::function<void(const Finding&)>& report);

}  // namespace millstream
