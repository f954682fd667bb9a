#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "millstream/datasets/ocr.hpp"
#include "millstream/model/ocr_network.hpp"
#include "millstream/trainer/checkpoint.hpp"
#include "millstream/trainer/scores.hpp"

namespace millstream {

/// What a checkpoint keeps, besides weights and dictionary.
struct OcrSettings {
  ResizeOptions image = OcrBatchOptions().image;
  OcrArchitecture architecture;
};

/// A word recogniser: its network, dictionary and preprocessing. Use it from one thread at a time.
///
///     std::cout << Ocr::load("run/latest.tar.gz").predict(load_image({"sign.jpg"}));
class Ocr {
 public:
  /// With random weights.
  explicit Ocr(LabelDictionary dictionary, OcrSettings settings = {}, const NetworkOptions& options = {});
  static Ocr load(const std::filesystem::path& checkpoint, const ScopeOptions& options = {});
  static Ocr load(const Checkpoint& checkpoint, const ScopeOptions& options = {});
  void save(const std::filesystem::path& checkpoint) const;
  /// Adds what `load` needs besides the weights.
  void describe(Checkpoint& checkpoint) const;

  /// The `ocr_batches` that this model takes, on its device, from labelled files or images.
  template <class Input>
  Reader<Batch> batches(const Reader<Example<Input, std::string>>& words, std::size_t batch_size,
                        std::size_t shuffle = 1, const std::optional<std::string>& cache = {}) const {
    return ocr_batches(words, dictionary_,
                       {settings_.image, batch_size, shuffle, network_.scope().device(), cache});
  }

  std::string predict(Image image);
  std::vector<std::string> predict(const Batch& batch);

  /// Gives "accuracy", the share of words read exactly; "folded_accuracy", which looks only at letters
  /// and digits and ignores case; and "cer", the edits needed per symbol of the labels.
  Evaluator evaluator() const;

  /// A label can be learnt only if its symbols, and its pairs of equal neighbours, are no more than this.
  std::int64_t frames() const;
  const LabelDictionary& dictionary() const { return dictionary_; }
  const OcrSettings& settings() const { return settings_; }
  Network& network() { return network_; }
  /// The variable that holds the logits.
  const std::string& output() const { return logits_; }

 private:
  LabelDictionary dictionary_;
  OcrSettings settings_;
  Network network_;
  std::string logits_;
};

}  // namespace millstream
