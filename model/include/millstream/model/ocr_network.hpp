#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "millstream/model/network.hpp"
#include "millstream/model/operators.hpp"

namespace millstream {

/// The layers of a text recogniser. The defaults suit words that are stretched to one size, and `for_lines`
/// suits lines of any width.
///
/// The default network is PaddlePaddle's scene-text model, but with rows and columns the right way round and
/// with less pooling of columns. An image of 173 by 46 pixels gives 44 frames, where pooling 2x2 throughout
/// would leave 11, which is too few for long words.
struct OcrArchitecture {
  /// The channels of each group of convolutions. Prefer multiples of 16: on the CPU, a convolution whose
  /// channels and filters are both such multiples uses Winograd's method, with as few as a quarter of the
  /// multiplications.
  std::vector<int> filters = {16, 32, 64, 128};
  /// The max pooling window that ends each group. If this is empty, the first two groups pool 2x2 and the
  /// rest pool only rows, so that there is a frame for every four columns of the image.
  std::vector<ops::Window> pooling;
  int convolutions = 2;  ///< The convolutions in each group.
  int hidden = 128;      ///< The units of each GRU.
  /// Adds shortcuts, which make a deep network learn sooner. A convolution that keeps its input's shape is
  /// added to that input, and the last layer sees the frames as well as the GRUs' states. Also, pooling comes
  /// before batch norm, and the GRUs' candidate is a tanh instead of a ReLU.
  bool residual = false;

  /// The residual network that suits a few thousand lines and a few cores. It has six convolutions, of 16,
  /// 32, 64, 96, 96 and 96 filters, and GRUs of 96 units. A line that is 32 pixels high becomes a frame of
  /// 192 features for every four columns.
  static OcrArchitecture for_lines();

  /// Returns `pooling`, or the default windows if that is empty.
  std::vector<ops::Window> windows() const;
  /// How many columns of the image make one frame. Throws std::invalid_argument if that is over 2^20.
  int columns_per_frame() const;
};

/// The sizes of a text recogniser's input and output.
struct OcrDimensions {
  int width = 173;           ///< The images' width in pixels, or 0 if each batch has its own.
  int height = 46;           ///< The images' height in pixels.
  std::int32_t symbols = 0;  ///< The size of the dictionary. The blank is the class after the last symbol.
};

/// Builds a text recogniser and its CTC loss. It takes the uint8 column "image", [batch, height, width, 1],
/// and the ragged int32 column "label". Returns the name of the logits, [batch, frames, symbols + 1].
///
/// Pixels are divided by 255. Each group has 3x3 convolutions with batch norm and a ReLU, and one max pooling
/// that rounds sizes up. Each remaining column is then a frame, which a GRU in each direction and a dense
/// layer turn into logits. If the width is fixed, the gradient is divided by the number of frames.
std::string build_ocr_network(Network& network, const OcrDimensions& dimensions,
                              const OcrArchitecture& architecture = {});

}  // namespace millstream
