#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "millstream/datasets/label_list.hpp"
#include "millstream/readers/label_dictionary.hpp"

namespace millstream {

struct Finding {
  /// The first three stop a training run, unless it skips bad samples.
  enum class Kind : std::uint8_t {
    bad_line,
    missing_image,
    unreadable_image,
    empty_label,
    too_long,        ///< The label cannot fit the frames.
    duplicate,       ///< The same pixels and label as an earlier sample's.
    conflict,        ///< The same pixels, with another label.
    shared_image,    ///< A test image with the pixels of a training image.
    unknown_symbol,  ///< One finding for each symbol, where it first occurs.
    rare_symbol,     ///< Likewise.
    joined_lines,    ///< The label holds the name of an image that exists.
    label_pattern,   ///< Nearly all labels of a list share marks or a form that images are unlikely to show.
  };

  Kind kind;
  std::string file;
  std::uint64_t line;
  std::string message;
};

struct AuditOptions {
  std::vector<std::string> train;
  std::vector<std::string> test;
  LabelListOptions list;
  /// By default, that of the training lists.
  std::optional<LabelDictionary> dictionary;
  /// A symbol is rare if the training labels have fewer of it.
  std::uint64_t rare_below = 5;
  /// There are ceil(width / columns_per_frame) frames. With 0, each image has its `line_width` at `height`.
  std::int64_t width = 173;
  std::int64_t columns_per_frame = 4;
  int threads = 0;
  int height = 32;
};

struct AuditSummary {
  std::uint64_t samples = 0;
  /// Training samples with a readable image, and a label that fits.
  std::uint64_t usable = 0;
  /// The most that an image gives.
  std::int64_t frames = 0;
  /// The least width at which every label fits.
  std::int64_t width_needed = 0;
};

/// Decodes every image of the lists, and tells `report` of each finding, in the lists' order and then by
/// symbol. Throws an Error only if a list cannot be read at all.
AuditSummary audit_label_lists(const AuditOptions& options,
                               const std::function<void(const Finding&)>& report);

}  // namespace millstream
