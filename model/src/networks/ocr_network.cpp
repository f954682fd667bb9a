#include "millstream/model/ocr_network.hpp"

#include "millstream/model/layers.hpp"

namespace millstream {
namespace {

struct ConvolutionGroup {
  int filters;
  int convolutions;
  ops::Window window;
};

std::string plain_group(Network& network, std::string x, const ConvolutionGroup& group) {
  for (int i = 0; i < group.convolutions; ++i)
    x = layers::batch_norm(network, layers::convolution(network, x, group.filters), Activation::relu);
  return layers::max_pool(network, x, group.window);
}

std::string residual_group(Network& network, std::string x, const ConvolutionGroup& group) {
  for (int i = 1; i <= group.convolutions; ++i) {
    const bool pools = i == group.convolutions && (group.window.width != 1 || group.window.height != 1);
    std::string y = layers::convolution(network, x, group.filters);
    if (pools) y = layers::max_pool(network, y, group.window);
    y = layers::batch_norm(network, y, Activation::relu);
    const bool keeps_shape = !pools && network.scope()[x].shape().back() == group.filters;
    x = keeps_shape ? network.add(ops::add({x, y}, network.next_layer("shortcut"))) : y;
  }
  return x;
}

}  // namespace

OcrArchitecture OcrArchitecture::for_lines() {
  return {.filters = {16, 32, 64, 96, 96, 96},
          .pooling = {{2, 2}, {2, 2}, {1, 2}, {1, 1}, {1, 1}, {1, 2}},
          .convolutions = 1,
          .hidden = 96,
          .residual = true};
}

int OcrArchitecture::columns_per_frame() const {
  // Rounding up after each window gives the same as rounding up once, after their product.
  std::int64_t columns = 1;
  for (const ops::Window& window : windows()) {
    columns *= window.width;
    detail::require(columns <= 1 << 20, "ocr: the pooling windows are too wide");
  }
  return static_cast<int>(columns);
}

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
  detail::require(dimensions.width >= 0 && dimensions.height > 0 && dimensions.symbols > 0,
                  "ocr: the image's size and the number of symbols must be at least 1");

  std::string x = network.input(
      {.name = "image", .dtype = DType::uint8, .shape = {dimensions.height, dimensions.width, 1}});
  x = layers::unit_range(network, x);
  const auto add_group = architecture.residual ? residual_group : plain_group;
  for (std::size_t group = 0; group < windows.size(); ++group)
    x = add_group(network, x, {architecture.filters[group], architecture.convolutions, windows[group]});
  x = layers::columns_to_frames(network, x);

  std::vector<std::string> features;
  for (const bool reverse : {false, true})
    features.push_back(layers::gru(network, x, {architecture.hidden, reverse, architecture.residual}));
  if (architecture.residual) features.push_back(x);
  std::string logits = layers::dense(network, features, dimensions.symbols + 1);
  // Among lines of many widths, each symbol should weigh alike.
  network.set_loss(layers::ctc(network, logits, "label", /*per_frame=*/dimensions.width > 0));
  return logits;
}

}  // namespace millstream
