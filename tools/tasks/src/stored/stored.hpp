#pragma once

#include <stdexcept>

#include "millstream/tasks/ctr.hpp"
#include "millstream/tasks/gnr.hpp"
#include "millstream/tasks/mlp.hpp"
#include "millstream/tasks/ocr.hpp"

// Each model's settings in a checkpoint. Every default is written out, so that a later change of default
// cannot alter a stored model.
namespace millstream::detail {

void store(const OcrSettings& settings, Checkpoint& checkpoint);
void store(const MlpSettings& settings, Checkpoint& checkpoint);
void store(const CtrSettings& settings, Checkpoint& checkpoint);
void store(const GnrArchitecture& architecture, Checkpoint& checkpoint);

// These throw an Error if the checkpoint is of another model, or damaged.
OcrSettings stored_ocr(const Checkpoint& checkpoint);
MlpSettings stored_mlp(const Checkpoint& checkpoint);
CtrSettings stored_ctr(const Checkpoint& checkpoint);
GnrArchitecture stored_gnr(const Checkpoint& checkpoint);

template <class Model>
void save_model(const Model& model, const Network& network, const std::filesystem::path& path) {
  Checkpoint checkpoint(network);
  model.describe(checkpoint);
  checkpoint.save(path);
}

/// The model that `make` builds, with the checkpoint's weights. Settings that it refuses are the file's
/// fault.
template <class Make>
auto restored(const Checkpoint& checkpoint, const Make& make) try {
  auto model = make();
  checkpoint.restore(model.network());
  return model;
} catch (const std::invalid_argument& error) {
  throw Error({checkpoint.file()}, {}, error.what());
}

}  // namespace millstream::detail
