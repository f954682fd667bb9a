#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "millstream/datasets/avazu.hpp"
#include "millstream/model/ctr_network.hpp"
#include "millstream/tasks/task.hpp"

namespace millstream {

struct CtrSettings {
  CtrDimensions dimensions;
  CtrArchitecture architecture;
  std::optional<TableEncoder> encoder;  ///< With one, the model also takes raw tables.
};

/// A model of the chance of a click. Use it from one thread at a time.
///
///     Ctr ctr = Ctr::load("run/latest.tar.gz");
///     for (const Batch& batch : ctr.batches(ctr.unlabelled("test.csv"), 1000).open())
///     use(ctr.predict(batch));
class Ctr : public Task<Ctr> {
 public:
  /// With random weights.
  explicit Ctr(CtrSettings settings, const NetworkOptions& options = {});
  /// Adds what `load` needs besides the weights.
  void describe(Checkpoint& checkpoint) const;

  /// The samples of a file for `ctr_lines`, or of a raw table, to which alone `reading` applies.
  Reader<CtrSample> labelled(const std::string& path, const TableReading& reading = {}) const;
  Reader<CtrSample> unlabelled(const std::string& path, const TableReading& reading = {}) const;
  /// On the model's device.
  Reader<Batch> batches(const Reader<CtrSample>& samples, std::size_t batch_size,
                        std::size_t shuffle = 1) const;

  std::vector<float> predict(const Batch& batch);

  /// Gives "auc" and "log_loss". Both take a click of over a half for 1, and any other for 0.
  Evaluator evaluator() const;
  const CtrSettings& settings() const { return settings_; }

 private:
  friend Task;
  static Ctr rebuild(const Checkpoint& checkpoint, const NetworkOptions& options);

  Reader<CtrSample> samples(const std::string& path, Clicks clicks, const TableReading& reading) const;

  CtrSettings settings_;
  std::string logit_;
};

}  // namespace millstream
