#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "millstream/command/common.hpp"
#include "millstream/readers/image.hpp"

namespace millstream::command {

/// A fair sample of the training lists, from which `train ocr` chooses its settings. It depends on the lists
/// alone. Bad lines and images are passed over, since training reports them.
struct ListSample {
  /// The images are scaled to this height.
  static constexpr int height = 32;

  ListSample(const std::vector<std::string>& lists, const Common& common);

  double mean_width() const;
  /// The columns for each symbol of the label, which all but a twentieth of the images have more of.
  double least_columns_per_symbol() const;
  /// Whether many images have light text on a dark ground, as photographs do and documents do not.
  bool is_of_scenes() const;
  /// Whether the labels that have right-to-left text clearly start at their images' left ends.
  bool is_in_display_order() const;

  std::uint64_t count = 0;  ///< Of the whole lists.
  std::vector<std::string> labels;
  std::vector<Example<Image, std::string>> lines;  ///< Of fewer than the labels.
};

}  // namespace millstream::command
