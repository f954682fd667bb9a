#include "millstream/model/ocr_network.hpp"

#include "millstream/model/layers.hpp"

namespace millstream {

std::vector<ops::Window> OcrArchitecture::windows() const {
  std::vector<ops::Window> windows = pooling;
  for (std::size_t group = 0; pooling.empty() && group < filters.size(); ++group) {
    windows.push_back({.width = group < 2 ? 2 : 1, .height = 2});
  }
  return windows;
}

std::string build_ocr_network(Network& network, const OcrDimensions& dimensions,
                              const OcrArchitecture& architecture) {
  const std::vector<ops::Window> windows = architecture.windows();
  detail::require(windows.size() == architecture.filters.size(),
                  "ocr: give one pooling window for each group of filters");
  detail::require(architecture.convolutions > 0, "ocr: each group needs at least one convolution");
  detail::require(dimensions.width > 0 && dimensions.height > 0 && dimensions.symbols > 0,
                  "ocr: the image's size and the number of symbols must be at least 1");

  std::string x = network.input(
      {.name = "image", .dtype = DType::uint8, .shape = {dimensions.height, dimensions.width, 1}});
  x = layers::unit_range(network, x);
  for (std::size_t group = 0; group < windows.size(); ++group) {
    for (int i = 0; i < architecture.convolutions; ++i) {
      x = layers::convolution(network, x, architecture.filters[group]);
      x = layers::batch_norm(network, x, layers::Activation::relu);
    }
    x = layers::max_pool(network, x, windows[group]);
  }
  x = layers::columns_to_frames(network, x);

  const std::string onwards = layers::gru(network, x, {.hidden = architecture.hidden});
  const std::string backwards = layers::gru(network, x, {.hidden = architecture.hidden, .reverse = true});
  std::string logits = layers::dense(network, {onwards, backwards}, dimensions.symbols + 1);
  network.set_loss(layers::ctc(network, logits, "label"));
  return logits;
}

}  // namespace millstream
