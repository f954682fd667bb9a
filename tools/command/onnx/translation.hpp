#pragma once

#include <map>
#include <string>
#include <vector>

#include "graph.hpp"
#include "millstream/model/network.hpp"

namespace millstream::command {

/// Adds a network's operators to an ONNX graph. There, images are [batch, channels, height, width], and
/// sequences [frames, batch, features].
class OnnxTranslation {
 public:
  /// Both must outlive this.
  OnnxTranslation(const Network& network, OnnxGraph& graph) : network_(&network), graph_(&graph) {}

  /// Says which of the graph's values stands for the network's only input. For images, that has pixels from 0
  /// to 1, and `columns` is [batch, 1, 1, width], with 1 for a column of the image and 0 for padding.
  void feed(const std::string& value, const std::string& columns = "");
  /// Returns the value of the variable. Throws an Error for an operator that has no translation.
  std::string compute(const std::string& variable);
  /// As in `feed`, but pooled as the images have been.
  const std::string& columns() const { return columns_; }

 private:
  std::string translate(const Operator& op);
  std::string activated(const std::string& x, Activation activation);
  std::string convolution(const Operator& op);
  std::string pooling(const Operator& op, ops::Window window);
  std::string gru(const Operator& op, const attributes::Recurrence& recurrence);

  std::string with_padding(const std::string& images, float fill);
  const std::string& data(const Operator& op, std::size_t input = 0) const;
  std::vector<float> values(const Operator& op, std::size_t input) const;
  /// With its own shape, or else as a vector.
  std::string parameter(const Operator& op, std::size_t input, bool keeps_shape);

  const Network* network_;
  OnnxGraph* graph_;
  std::map<std::string, std::string> values_;
  /// The products that feed GRUs, by their results. ONNX's GRU does those itself.
  std::map<std::string, Operator> projections_;
  std::string columns_;
};

}  // namespace millstream::command
