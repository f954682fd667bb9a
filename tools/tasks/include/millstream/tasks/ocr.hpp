#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "millstream/datasets/ocr.hpp"
#include "millstream/model/ctc_decode.hpp"
#include "millstream/model/ocr_network.hpp"
#include "millstream/readers/word_list.hpp"
#include "millstream/tasks/task.hpp"
#include "millstream/tasks/text_scores.hpp"

namespace millstream {

/// What a recogniser's checkpoint keeps besides its weights and its dictionary.
struct OcrSettings {
  /// How images are resized. With a height alone, from 4 to 256 pixels, they keep their aspect ratio. With a
  /// width as well, they are stretched.
  ResizeOptions image = {.height = 32};
  OcrArchitecture architecture = OcrArchitecture::for_lines();
  /// Whether right-to-left labels and readings are in the order in which they are typed. Otherwise they are
  /// in the order in which they are displayed, from the left.
  bool bidi = true;
};

/// A recogniser of words or lines of text, with its network, dictionary and preprocessing.
/// `build_ocr_network` describes the network. Use it from one thread at a time.
///
///     std::cout << Ocr::load("run/latest.tar.gz").predict(load_image({"sign.jpg"})).text;
class Ocr : public Task<Ocr> {
 public:
  /// What the model reads in one image.
  struct Prediction {
    std::string text;  ///< In UTF-8. A predicted `<unk>` is U+FFFD.
    /// The probability that the model gives to exactly this text, summed over all its alignments.
    double confidence = 0;
  };

  /// Makes an untrained model for the symbols of `dictionary`.
  explicit Ocr(LabelDictionary dictionary, OcrSettings settings = {}, const NetworkOptions& options = {});
  /// Adds the settings and the dictionary to a checkpoint, so that `load` can rebuild the model from it.
  void describe(Checkpoint& checkpoint) const;

  /// Returns a copy of the model for another dictionary, to fine-tune on new symbols. The copy keeps all that
  /// the model has learnt of the symbols that are in both dictionaries, whatever their ids.
  Ocr with_dictionary(LabelDictionary dictionary) const;

  /// Batches labelled files or images for this model, on its device, with `ocr_batches`. `shuffle` is the
  /// size of the shuffle buffer; 1 is no shuffle. Lines that keep their aspect ratio are batched by width, so
  /// use a batch's `origins` or its column "text" to tell which rows it has.
  template <class Input>
  Reader<Batch> batches(const Reader<Example<Input, std::string>>& words, std::size_t batch_size,
                        std::size_t shuffle = 1) const {
    return ocr_batches(words, dictionary_, batch_options(batch_size, shuffle));
  }
  /// The options that `batches` uses. Add augmentation or a cache to them, and pass them to `ocr_batches`.
  OcrBatchOptions batch_options(std::size_t batch_size, std::size_t shuffle = 1) const;

  /// Sets how many texts the beam search of `ctc_decode` keeps, from 1 to 1000. The default is 1, which is
  /// greedy decoding. A lexicon takes precedence over the beam.
  void set_beam(int beam) { decoder_.beam = beam; }
  /// Restricts later readings to `words`, each as it is, in capitals, in small letters or capitalised.
  /// Returns the indices of the words that the dictionary cannot spell, and throws an Error if it can spell
  /// none.
  std::vector<std::size_t> set_lexicon(const WordList& words);

  /// Reads one image of any size and colour. A line that is over `widest_line` times as wide as it is high is
  /// read in pieces, so that its length does not add to the network's memory.
  Prediction predict(Image image);
  /// Reads many images, and returns their predictions in the same order. Images of equal width run together,
  /// and each reads the same as it would alone.
  std::vector<Prediction> predict(std::vector<Image> images);
  /// Reads each row of a batch from `batches`.
  std::vector<Prediction> predict(const Batch& batch);

  /// A function that measures one prediction against its label. It also gets the sample's file and line.
  using Judge = std::function<Metrics(const Prediction&, std::string_view label, Origin)>;
  /// An evaluator that sums the metrics that `judge` gives for each sample. If the dictionary folds case, the
  /// labels are folded first. The evaluator keeps the beam and the lexicon that were set when it was made.
  Evaluator evaluator(Judge judge) const;
  /// An evaluator that gives the metrics of `word_scores`. If the dictionary folds case, the labels are
  /// folded first. The evaluator keeps the beam and the lexicon that were set when it was made.
  Evaluator evaluator() const;

  /// The number of frames for an image or, if the model keeps the aspect ratio, for the widest line. A label
  /// can be learnt only if its symbols plus its pairs of equal neighbours are no more than its image's
  /// frames.
  std::int64_t frames() const;
  /// Whether images are scaled to the model's height, instead of being stretched to one size.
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
