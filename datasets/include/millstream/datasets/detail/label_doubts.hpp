#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "millstream/datasets/label_list.hpp"

// Signs that a list which reads without an error does not hold what its images show.
namespace millstream::detail {

/// Looks for what nearly all labels of a list have in common, and images are unlikely to show: the marks of
/// the program that wrote them, or a code in place of the text. It keeps an even sample of a long list.
class LabelPatterns {
 public:
  void add(std::string_view label);
  /// In words, if there is one.
  std::optional<std::string> suspect() const;

 private:
  std::vector<std::string> sample_;
  std::uint64_t added_ = 0;
  std::uint64_t stride_ = 1;
};

/// Says so if `label` holds the name of an existing image, as when lists were joined with no line end
/// between.
std::optional<std::string> joined_line_in(std::string_view label, const std::string& list,
                                          const LabelListOptions& options);

}  // namespace millstream::detail
