#pragma once

#include "millstream/pipeline/tensor.hpp"

struct DLManagedTensor;
struct DLManagedTensorVersioned;

namespace millstream {

/// Lends a tensor to another library, with no copy. The result shares the ownership of the memory, so it
/// outlives the batch and the run. Its `deleter` must be called once, on any thread; importers do so.
/// A Column gives its values, and its offsets and indices are tensors of their own. On a GPU, use the
/// result on the batch's stream.
///
///     torch::Tensor images = at::fromDLPack(to_dlpack(batch["image"]));
///     torch::Tensor starts = at::fromDLPack(to_dlpack(batch["label"].offsets));
[[nodiscard]] DLManagedTensor* to_dlpack(const Tensor& tensor);

struct DlpackOptions {
  /// Tells the importer not to write. Without it, a write shows in every copy of the tensor or its batch.
  bool read_only = true;
};

/// Lends a tensor as `to_dlpack` does, but in the form of DLPack 1.x, which can mark it as read-only.
[[nodiscard]] DLManagedTensorVersioned* to_dlpack_versioned(const Tensor& tensor,
                                                            const DlpackOptions& options = {});

}  // namespace millstream
