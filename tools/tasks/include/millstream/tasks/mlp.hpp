#pragma once

#include <array>
#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "millstream/datasets/mnist.hpp"
#include "millstream/trainer/checkpoint.hpp"
#include "millstream/trainer/scores.hpp"

namespace millstream {

struct MlpSettings {
  bool graph = false;  ///< `build_mlp_graph`, in place of `build_mlp_network`.
  std::vector<int> hidden = {128, 64};
};

/// A classifier of MNIST's images. Use it from one thread at a time.
///
///     std::cout << Mlp::load("run/latest.tar.gz").predict(load_image({"seven.png"})).label;
class Mlp {
 public:
  struct Prediction {
    int label = 0;  ///< The likeliest; the lowest on ties.
    std::array<float, 10> probabilities{};
  };

  /// With random weights.
  explicit Mlp(MlpSettings settings = {}, const NetworkOptions& options = {});
  static Mlp load(const std::filesystem::path& checkpoint, const ScopeOptions& options = {});
  static Mlp load(const Checkpoint& checkpoint, const ScopeOptions& options = {});
  void save(const std::filesystem::path& checkpoint) const;
  /// Adds what `load` needs besides the weights.
  void describe(Checkpoint& checkpoint) const;

  /// The `mnist_batches` that this model takes, on its device.
  Reader<Batch> batches(const Reader<Digit>& digits, std::size_t batch_size, std::size_t shuffle = 1) const;

  /// Of any picture, which is first made `like_mnist`.
  Prediction predict(Image image);
  std::vector<Prediction> predict(const Batch& batch);

  /// Gives "accuracy".
  Evaluator evaluator() const;
  Network& network() { return network_; }
  /// The variable that holds the probabilities.
  const std::string& output() const { return output_; }

 private:
  MlpSettings settings_;
  Network network_;
  std::string output_;
};

}  // namespace millstream
