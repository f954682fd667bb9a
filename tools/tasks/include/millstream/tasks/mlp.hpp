#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include "millstream/datasets/mnist.hpp"
#include "millstream/tasks/task.hpp"

namespace millstream {

struct MlpSettings {
  bool graph = false;  ///< `build_mlp_graph`, in place of `build_mlp_network`.
  std::vector<int> hidden = {128, 64};
};

/// A classifier of MNIST's images. Use it from one thread at a time.
///
///     std::cout << Mlp::load("run/latest.tar.gz").predict(load_image({"seven.png"})).label;
class Mlp : public Task<Mlp> {
 public:
  struct Prediction {
    int label = 0;  ///< The likeliest; the lowest on ties.
    std::array<float, 10> probabilities{};
  };

  /// With random weights.
  explicit Mlp(MlpSettings settings = {}, const NetworkOptions& options = {});
  /// Adds what `load` needs besides the weights.
  void describe(Checkpoint& checkpoint) const;

  /// The `mnist_batches` that this model takes, on its device.
  Reader<Batch> batches(const Reader<Digit>& digits, std::size_t batch_size, std::size_t shuffle = 1) const;

  /// Of any picture, which is first made `like_mnist`.
  Prediction predict(Image image);
  std::vector<Prediction> predict(const Batch& batch);

  /// Gives "accuracy".
  Evaluator evaluator() const;

 private:
  friend Task;
  static Mlp rebuild(const Checkpoint& checkpoint, const NetworkOptions& options);

  MlpSettings settings_;
};

}  // namespace millstream
