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

/// Named figures. They are kept as sums, so that those of many batches weigh every sample alike.
class Metrics {
 public:
  /// For a ratio.
  void add(const std::string& name, double numerator, double denominator = 1);
  /// For the area under the ROC curve. Logits are rounded to 1/1024, so that memory stays bounded, and
  /// ties count half.
  void add_auc(const std::string& name, float logit, bool positive);
  Metrics& operator+=(const Metrics& other);

  /// Those that are defined: a ratio needs a denominator, and an area needs both classes.
  std::map<std::string, double> values() const;

 private:
  friend detail::StoredScores;
  using Sums = std::array<double, 2>;

  std::map<std::string, Sums> ratios_;                   // The numerator and the denominator.
  std::map<std::string, std::map<int, Sums>> rankings_;  // The negatives and positives at each logit.
};

/// Measures the batch that the network has just run on, which it is given on the CPU.
using Evaluator = std::function<Metrics(const Network&, const Batch&)>;

/// How a network did on some samples.
struct Scores {
  std::uint64_t samples = 0;
  /// Those of the samples that have no loss, such as CTC labels too long for their frames.
  std::uint64_t left_out = 0;
  std::string first_left_out;  ///< Its origin.
  double loss = 0;             ///< Summed over the others.
  Metrics metrics;
  std::uint64_t skipped = 0;  ///< The bad samples that a test passed over, which are not among `samples`.

  /// The mean loss; there is none if every sample was left out.
  std::optional<double> cost() const;
  Scores& operator+=(const Scores& other);
};

/// The scores of the batch that the network has just run forward on.
Scores score(const Network& network, const Batch& batch, const Evaluator& evaluator = {});

}  // namespace millstream
