#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "millstream/datasets/ocr.hpp"
#include "millstream/model/ctc_decode.hpp"
#include "millstream/model/ocr_network.hpp"
#include "millstream/readers/word_list.hpp"
#include "millstream/tasks/task.hpp"
#include "millstream/tasks/text_scores.hpp"

namespace millstream {

/// What a checkpoint keeps, besides weights and dictionary.
struct OcrSettings {
  /// With a height and no width, images keep their aspect. With both, they are stretched.
  ResizeOptions image = {.height = 32};
  OcrArchitecture architecture = OcrArchitecture::for_lines();
  /// Labels and readings are in the order in which they are typed. Otherwise they are as they show, from the
  /// left.
  bool bidi = true;
};

/// A recogniser of words or lines: its network, dictionary and preprocessing. Use it from one thread at a
/// time.
///
///     std::cout << Ocr::load("run/latest.tar.gz").predict(load_image({"sign.jpg"})).text;
class Ocr : public Task<Ocr> {
 public:
  struct Prediction {
    std::string text;
    /// The probability that the model gives to exactly this text.
    double confidence = 0;
  };

  /// With random weights.
  explicit Ocr(LabelDictionary dictionary, OcrSettings settings = {}, const NetworkOptions& options = {});
  /// Adds what `load` needs besides the weights.
  void describe(Checkpoint& checkpoint) const;

  /// A copy to fine-tune on other symbols. It keeps all that it has learnt of those that are in both
  /// dictionaries, whatever their ids.
  Ocr with_dictionary(LabelDictionary dictionary) const;

  /// The `ocr_batches` that this model takes, on its device, from labelled files or images. Lines that keep
  /// their aspect are batched by width, so use a batch's `origins` or "text" to tell which rows it has.
  template <class Input>
  Reader<Batch> batches(const Reader<Example<Input, std::string>>& words, std::size_t batch_size,
                        std::size_t shuffle = 1) const {
    return ocr_batches(words, dictionary_, batch_options(batch_size, shuffle));
  }
  /// The options of `batches`, to add augmentation or a cache to.
  OcrBatchOptions batch_options(std::size_t batch_size, std::size_t shuffle = 1) const;

  /// As in `ctc_decode`. At first it is 1, which is greedy.
  void set_beam(int beam) { decoder_.beam = beam; }
  /// From now on, reads only these words: as they are, in capitals, in small letters or capitalised. Returns
  /// the indices of those that the dictionary cannot spell, and throws an Error if that is all of them.
  std::vector<std::size_t> set_lexicon(const WordList& words);

  /// An image reads the same alone and among others. A line that is over `widest_line` is read in pieces, so
  /// that its length does not add to the network's memory.
  Prediction predict(Image image);
  std::vector<Prediction> predict(std::vector<Image> images);
  std::vector<Prediction> predict(const Batch& batch);

  using Judge = std::function<Metrics(const Prediction&, std::string_view label, Origin)>;
  /// Gives the sum of what `judge` says of each sample, or else of its `word_scores`. If the dictionary folds
  /// case, the labels are folded.
  Evaluator evaluator(Judge judge) const;
  Evaluator evaluator() const;

  /// A label can be learnt only if its symbols, and its pairs of equal neighbours, are no more than this.
  /// For a model that keeps the aspect, it is the number of the widest line.
  std::int64_t frames() const;
  bool keeps_aspect() const { return settings_.image.width == 0; }
  const LabelDictionary& dictionary() const { return dictionary_; }
  const OcrSettings& settings() const { return settings_; }

 private:
  friend Task;
  static Ocr rebuild(const Checkpoint& checkpoint, const NetworkOptions& options);

  using Lexicon = std::vector<std::vector<std::int32_t>>;
  struct Decoder {
    std::vector<CtcReading> read(const Tensor& logits) const;

    int beam = 1;
    std::shared_ptr<const Lexicon> lexicon;
  };

  Tensor logits_of(std::vector<std::uint8_t> pixels, std::int64_t rows, std::int64_t width);
  CtcReading read_in_pieces(const Image& line);

  LabelDictionary dictionary_;
  OcrSettings settings_;
  NetworkOptions options_;
  Decoder decoder_;
};

}  // namespace millstream
