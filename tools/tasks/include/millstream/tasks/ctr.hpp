#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "millstream/datasets/avazu.hpp"
#include "millstream/model/ctr_network.hpp"
#include "millstream/tasks/task.hpp"

namespace millstream {

/// What a click-through model's checkpoint keeps besides its weights.
struct CtrSettings {
  CtrDimensions dimensions;  ///< The widths of the two sparse inputs.
  CtrArchitecture architecture;
  /// The encoder that prepared the training data. With an encoder, the model also takes raw tables. Its
  /// dimensions must equal `dimensions`.
  std::optional<TableEncoder> encoder;
};

/// The click-through model, which predicts the probability of a click, or of any other yes or no, from sparse
/// features. `build_ctr_network` describes its network. Use it from one thread at a time.
///
///     Ctr ctr = Ctr::load("run/latest.tar.gz");
///     const auto batches = ctr.batches(ctr.unlabelled("test.csv"), 1000);
///     for (const Batch& batch : batches.open()) use(ctr.predict(batch));
class Ctr : public Task<Ctr> {
 public:
  /// Makes an untrained model.
  explicit Ctr(CtrSettings settings, const NetworkOptions& options = {});
  /// Adds the settings and the encoder to a checkpoint, so that `load` can rebuild the model from it.
  void describe(Checkpoint& checkpoint) const;

  /// Reads samples with their clicks from a file of prepared lines, as `ctr_lines` does, or from a raw table.
  /// `reading` applies only to a table. Throws an Error for a table if the model has no encoder, and for
  /// lines that another encoder prepared.
  Reader<CtrSample> labelled(const std::string& path, const TableReading& reading = {}) const;
  /// Reads samples to predict for, from a file of prepared lines or from a raw table, and ignores any clicks.
  /// A table needs the model's encoder, and `reading` applies only to a table.
  Reader<CtrSample> unlabelled(const std::string& path, const TableReading& reading = {}) const;
  /// Batches samples for this model, on its device. `shuffle` is the size of the shuffle buffer; 1 keeps the
  /// order.
  Reader<Batch> batches(const Reader<CtrSample>& samples, std::size_t batch_size,
                        std::size_t shuffle = 1) const;

  /// Returns the probability of a click for each row of a batch from `batches`.
  std::vector<float> predict(const Batch& batch);

  /// An evaluator that gives the metrics "auc" and "log_loss". Both count a click of over 0.5 as 1, and any
  /// other as 0.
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
