#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "millstream/model/network.hpp"
#include "millstream/trainer/detail/transport.hpp"
#include "millstream/trainer/ranks.hpp"

namespace millstream::detail {

/// One rank's copy of a network. The copies stay equal because they start so and get the same gradients.
class Replica {
 public:
  /// Only the gradients that `update` reads are exchanged.
  Replica(Network& network, const Net& update, Ranks ranks);

  /// Takes rank 0's parameters, and its values of the `other` variables.
  void copy_first(const std::set<std::string>& other);
  /// After a backward pass over `own` samples, which may be none, gives every rank the gradients of all
  /// `total`, and the mean of the running statistics.
  void combine(std::uint64_t own, std::uint64_t total);

 private:
  void sum_whole_gradients(bool has_own);
  void merge_rows(const std::string& rows, const std::vector<Parameter>& tables, bool has_own);
  void sum_rows_on_gpus(const std::vector<Parameter>& tables, const std::vector<std::int32_t>& places,
                        std::size_t count);
  void sum_rows_on_cpus(const std::vector<Parameter>& tables, const std::vector<std::int32_t>& places,
                        std::size_t count, bool has_own);
  void average_statistics(float weight);

  Network* network_;
  Ranks ranks_;
  std::vector<Parameter> whole_;
  std::map<std::string, std::vector<Parameter>> partial_;  // By the variable that lists their rows.
  std::vector<Parameter> statistics_;
  std::shared_ptr<GpuSums> on_gpus_;
  std::vector<float> message_;
};

}  // namespace millstream::detail
