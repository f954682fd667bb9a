#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "millstream/model/network.hpp"

namespace millstream {
namespace detail {
struct StoredScores;
}

/// Named measures of a model, such as its accuracy. They are kept as sums, so that adding the metrics of many
/// batches weighs every sample alike.
class Metrics {
 public:
  /// Adds to the numerator and the denominator of the ratio `name`, as in
  /// `add("accuracy", right, batch.size())`.
  void add(const std::string& name, double numerator, double denominator = 1);
  /// Adds one sample to the area under the ROC curve `name`. Logits are clamped to within 32 of 0 and rounded
  /// to 1/1024, so that memory stays bounded. Ties count half.
  void add_auc(const std::string& name, float logit, bool positive);
  /// Adds the sums of other samples.
  Metrics& operator+=(const Metrics& other);

  /// Returns the metrics that are defined, keyed by name. A ratio needs a denominator other than 0, and an
  /// area needs samples of both classes.
  std::map<std::string, double> values() const;

 private:
  friend detail::StoredScores;
  using Sums = std::array<double, 2>;

  std::map<std::string, Sums> ratios_;                   // The numerator and the denominator.
  std::map<std::string, std::map<int, Sums>> rankings_;  // The negatives and positives at each logit.
};

/// A function that measures the batch on which a network has just run forward. It gets the batch on the CPU,
/// and reads the network's results with `network.scope()[name].read()`.
using Evaluator = std::function<Metrics(const Network&, const Batch&)>;

/// The loss and the metrics of a network on some samples, such as a batch, a pass or a test set.
struct Scores {
  std::uint64_t samples = 0;  ///< How many samples were scored, including those in `left_out`.
  /// How many of the samples have no loss, such as CTC labels that are too long for their frames.
  std::uint64_t left_out = 0;
  std::string first_left_out;  ///< The file and line of the first sample that has no loss.
  double loss = 0;             ///< The sum of the samples' losses.
  Metrics metrics;             ///< What the evaluator measured, on all the samples.
  std::uint64_t skipped = 0;   ///< How many bad samples a test skipped. They are not among `samples`.

  /// The mean loss of the samples that have one, without L2. It is empty if every sample was left out.
  std::optional<double> cost() const;
  /// Adds the scores of other samples.
  Scores& operator+=(const Scores& other);
};

/// Returns the scores of the batch on which `network` has just run forward.
Scores score(const Network& network, const Batch& batch, const Evaluator& evaluator = {});

}  // namespace millstream
