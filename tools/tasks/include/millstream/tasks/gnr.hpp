#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "millstream/datasets/gnr.hpp"
#include "millstream/model/gnr_network.hpp"
#include "millstream/tasks/task.hpp"

namespace millstream {

/// The question answerer, a Globally Normalized Reader, which finds the answer to a question in a text.
/// `build_gnr_network` describes its network. Use it from one thread at a time.
///
///     std::cout << Gnr::load("run/latest.tar.gz").predict(article, "When did the mill burn?").front().text;
class Gnr : public Task<Gnr> {
 public:
  /// A span of the context that may answer the question.
  struct Answer {
    std::string text;       ///< The answer, exactly as it stands in the context.
    std::size_t start = 0;  ///< The answer's offset in the context, in code points.
    GnrPath path;           ///< The answer's words, score and probability.
  };

  /// Makes an untrained model on these word vectors, which training does not change.
  explicit Gnr(WordVectors vectors, const GnrArchitecture& architecture = {},
               const NetworkOptions& options = {});
  /// Adds the architecture and the vocabulary to a checkpoint, so that `load` can rebuild the model from it.
  void describe(Checkpoint& checkpoint) const;
  /// Returns a copy of the model that uses other word vectors, such as those of `WordVectors::with_glove`.
  /// They must have as many dimensions as the model's own.
  Gnr with_vectors(WordVectors vectors) const;

  /// Reads the questions of a SQuAD file, or a folder of prepared samples. Throws an Error if the folder was
  /// prepared with another vocabulary. `shuffle` is the size of the shuffle buffer; 1 keeps the order.
  Reader<GnrSample> labelled(const std::string& path, std::size_t shuffle = 1) const;
  /// Turns questions into samples, by splitting their texts into words and looking those up in the model's
  /// vocabulary.
  Reader<GnrSample> samples(const Reader<SquadQuestion>& questions) const;
  /// Batches samples in their order, on the model's device.
  Reader<Batch> batches(const Reader<GnrSample>& samples, std::size_t batch_size) const;
  /// Batches contexts of similar length together, as `gnr_buckets` does, on the model's device.
  Reader<Batch> training_batches(const Reader<GnrSample>& samples, std::size_t batch_size) const;

  /// Answers a question about `context`, which is UTF-8 of up to 64 KiB. Returns the answers best first.
  /// There is at least one, and there are no more than the beam is wide.
  std::vector<Answer> predict(std::string context, std::string question);
  /// Returns the answers for each row of a batch, best first. No answer depends on the rest of its batch.
  std::vector<std::vector<Answer>> predict(const Batch& batch);

  /// An evaluator that gives SQuAD's metrics "exact_match" and "f1", in percent.
  Evaluator evaluator() const;
  const WordVectors& vectors() const { return vectors_; }
  const GnrArchitecture& architecture() const { return architecture_; }

 private:
  friend Task;
  static Gnr rebuild(const Checkpoint& checkpoint, const NetworkOptions& options);

  WordVectors vectors_;
  GnrArchitecture architecture_;
  NetworkOptions options_;
};

namespace detail {
/// The folder that holds the vocabulary of a folder of samples.
std::filesystem::path prepared_folder_of(const std::filesystem::path& samples);
}  // namespace detail
}  // namespace millstream
