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
  /// Makes a deep network learn sooner. A convolution that keeps its input's shape is added to that input,
  /// the last layer also sees the frames that the GRUs see, pooling comes before batch norm, and the GRUs'
  /// candidate is a tanh.
  bool residual = false;

  /// The network that suits a few thousand lines and a few cores.
  static OcrArchitecture for_lines();

  /// `pooling`, with its default filled in.
  std::vector<ops::Window> windows() const;
  /// How many columns of the image make one frame. Throws std::invalid_argument if that is over 2^20.
  int columns_per_frame() const;
};

struct OcrDimensions {
  int width = 173;  ///< With 0, each batch has its own.
  int height = 46;
  std::int32_t symbols = 0;  ///< The dictionary's size. The blank comes after them.
};

/// Builds convolutions, a GRU each way and a CTC loss on the columns "image" and "label". Returns the
/// name of the logits, [batch, frames, symbols + 1].
std::string build_ocr_network(Network& network, const OcrDimensions& dimensions,
                              const OcrArchitecture& architecture = {});

}  // namespace millstream
