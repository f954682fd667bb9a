#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "millstream/model/network.hpp"
#include "millstream/model/operators.hpp"

namespace millstream {

struct OcrArchitecture {
  /// The channels of each group of convolutions.
  std::vector<int> filters = {16, 32, 64, 128};
  /// The window that ends each group. By default the first two groups pool 2x2 and the rest only rows,
  /// so that there is a frame for every four columns of the image.
  std::vector<ops::Window> pooling;
  int convolutions = 2;  ///< Per group.
  int hidden = 128;      ///< Units of each GRU.

  /// `pooling`, with its default filled in.
  std::vector<ops::Window> windows() const;
};

struct OcrDimensions {
  int width = 173;
  int height = 46;
  std::int32_t symbols = 0;  ///< The dictionary's size. The blank comes after them.
};

/// Builds convolutions, a GRU each way and a CTC loss on the columns "image" and "label". Returns the
/// name of the logits, [batch, frames, symbols + 1].
std::string build_ocr_network(Network& network, const OcrDimensions& dimensions,
                              const OcrArchitecture& architecture = {});

}  // namespace millstream
