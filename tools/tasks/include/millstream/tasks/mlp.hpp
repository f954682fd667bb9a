#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "millstream/datasets/small_images.hpp"
#include "millstream/tasks/task.hpp"

namespace millstream {

struct MlpSettings {
  /// As a checkpoint holds them.
  Json json() const;
  static MlpSettings from_json(const Json& stored);

  bool graph = false;  ///< `build_mlp_graph`, in place of `build_mlp_network`.
  std::vector<int> hidden = {128, 64};
  /// That of the training images, to which `predict` brings any picture.
  ImageForm form = {.framing = Framing::light_on_dark};
  /// The names of the classes, in the order of their labels.
  std::vector<std::string> classes = numbered_classes(10);
};

/// A classifier of small images. Use it from one thread at a time.
///
///     std::cout << Mlp::load("run/latest.tar.gz").predict(load_image({"seven.png"})).label;
class Mlp : public Task<Mlp> {
 public:
  struct Prediction {
    int label = 0;  ///< The place of the likeliest class among the settings' `classes`; the lowest on ties.
    std::vector<float> probabilities;
  };

  /// With random weights.
  explicit Mlp(MlpSettings settings = {}, const NetworkOptions& options = {});
  /// Adds what `load` needs besides the weights.
  void describe(Checkpoint& checkpoint) const;
  const MlpSettings& settings() const { return settings_; }

  /// The batches that this model takes, on its device. The data's classes are matched with its own by name.
  Reader<Batch> batches(const SmallImages& images, std::size_t batch_size, std::size_t shuffle = 1) const;
  /// The batches that this model takes, on its device, of images that are already framed as its own were.
  Reader<Batch> batches(const Reader<Digit>& digits, std::size_t batch_size, std::size_t shuffle = 1) const;

  /// Classifies any picture, which is first `fitted` to the model's form.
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
