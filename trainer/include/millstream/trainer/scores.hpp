#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "millstream/model/network.hpp"

namespace millstream {

/// Named ratios. They are kept as sums, so that the figures of many batches weigh every sample alike.
class Metrics {
 public:
  void add(const std::string& name, double numerator, double denominator = 1);
  Metrics& operator+=(const Metrics& other);

  /// Those whose denominator is not 0.
  std::map<std::string, double> values() const;

 private:
  struct Ratio {
    double numerator = 0;
    double denominator = 0;
  };
  std::map<std::string, Ratio> ratios_;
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

  /// The mean loss; there is none if every sample was left out.
  std::optional<double> cost() const;
  Scores& operator+=(const Scores& other);
};

/// The scores of the batch that the network has just run forward on.
Scores score(const Network& network, const Batch& batch, const Evaluator& evaluator = {});

/// The fewest insertions, deletions and substitutions that turn one text into the other.
std::size_t edit_distance(std::u32string_view a, std::u32string_view b);

}  // namespace millstream
