#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "millstream/datasets/small_images.hpp"
#include "millstream/tasks/task.hpp"

namespace millstream {

/// What an image classifier's checkpoint keeps besides its weights.
struct MlpSettings {
  /// Returns the settings in the form in which a checkpoint stores them.
  Json json() const;
  /// Reads settings that `json` wrote. Throws `Json::Mismatch` if they are damaged.
  static MlpSettings from_json(const Json& stored);

  bool graph = false;  ///< Builds the network with `build_mlp_graph` instead of `build_mlp_network`.
  std::vector<int> hidden = {128, 64};  ///< The units of each hidden layer.
  /// The size, colour and framing of the training images, to which `Mlp::predict` converts any picture. Each
  /// side has from 1 to 1024 pixels.
  ImageForm form = {.framing = Framing::light_on_dark};
  /// The names of the classes, in the order of their labels. There must be at least two, and all must differ.
  std::vector<std::string> classes = numbered_classes(10);
};

/// A multilayer perceptron that classifies small images, such as MNIST's digits. Use it from one thread at a
/// time.
///
///     std::cout << Mlp::load("run/latest.tar.gz").predict(load_image({"seven.png"})).label;
class Mlp : public Task<Mlp> {
 public:
  /// The class that the model gives to one image.
  struct Prediction {
    int label = 0;  ///< The index of the likeliest class in `MlpSettings::classes`; the lowest on ties.
    std::vector<float> probabilities;  ///< The probability of each class.
  };

  /// Makes an untrained model.
  explicit Mlp(MlpSettings settings = {}, const NetworkOptions& options = {});
  /// Adds the settings to a checkpoint, so that `load` can rebuild the model from it.
  void describe(Checkpoint& checkpoint) const;
  const MlpSettings& settings() const { return settings_; }

  /// Batches a data set for this model, on its device. The data's classes are matched with the model's by
  /// name. `shuffle` is the size of the shuffle buffer; 1 keeps the order.
  Reader<Batch> batches(const SmallImages& images, std::size_t batch_size, std::size_t shuffle = 1) const;
  /// Batches labelled images for this model, on its device. The images are neither inverted nor centred, so
  /// they must already be framed as the training images were. `shuffle` is the size of the shuffle buffer; 1
  /// keeps the order.
  Reader<Batch> batches(const Reader<Digit>& digits, std::size_t batch_size, std::size_t shuffle = 1) const;

  /// Classifies a picture of any size and colour, which `fitted` first converts to the model's
  /// `MlpSettings::form`.
  Prediction predict(Image image);
  /// Classifies each row of a batch from `batches`.
  std::vector<Prediction> predict(const Batch& batch);

  /// An evaluator that gives the metric "accuracy".
  Evaluator evaluator() const;

 private:
  friend Task;
  static Mlp rebuild(const Checkpoint& checkpoint, const NetworkOptions& options);

  MlpSettings settings_;
};

}  // namespace millstream
