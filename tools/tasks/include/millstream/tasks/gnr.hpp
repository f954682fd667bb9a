#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "millstream/datasets/gnr.hpp"
#include "millstream/model/gnr_network.hpp"
#include "millstream/tasks/task.hpp"

namespace millstream {

/// The Globally Normalized Reader, which finds the answer to a question in a text. Use it from one thread at
/// a time.
///
///     std::cout << Gnr::load("run/latest.tar.gz").predict(article, "When did the mill burn?").front().text;
class Gnr : public Task<Gnr> {
 public:
  struct Answer {
    std::string text;       ///< Cut from the context,
    std::size_t start = 0;  ///< after this many code points.
    GnrPath path;
  };

  /// With random weights.
  explicit Gnr(WordVectors vectors, const GnrArchitecture& architecture = {},
               const NetworkOptions& options = {});
  /// Adds what `load` needs besides the weights.
  void describe(Checkpoint& checkpoint) const;
  /// The same model on other vectors of as many dimensions, such as those of WordVectors::with_glove.
  Gnr with_vectors(WordVectors vectors) const;

  /// The samples of a SQuAD file, or of a folder that was prepared with this model's vocabulary.
  Reader<GnrSample> labelled(const std::string& path, std::size_t shuffle = 1) const;
  Reader<GnrSample> samples(const Reader<SquadQuestion>& questions) const;
  /// In order, and on the model's device.
  Reader<Batch> batches(const Reader<GnrSample>& samples, std::size_t batch_size) const;
  /// The same from `gnr_buckets`.
  Reader<Batch> training_batches(const Reader<GnrSample>& samples, std::size_t batch_size) const;

  /// From the best down. There is at least one, and no more than the beam is wide.
  std::vector<Answer> predict(std::string context, std::string question);
  std::vector<std::vector<Answer>> predict(const Batch& batch);

  /// Gives SQuAD's "exact_match" and "f1", in percent.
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
