#pragma once

#include "millstream/pipeline/tensor.hpp"

struct DLManagedTensor;
struct DLManagedTensorVersioned;

namespace millstream {

/// Lends a tensor to another library through DLPack, without a copy. The result shares the ownership of the
/// memory, so it may outlive the batch and the run. Its `deleter` must be called once, on any thread, which
/// importers do for you.
///
/// A Column gives only its values, so lend its offsets and indices separately. On a GPU, use the result on
/// Batch::stream. If the importer writes to the memory, the change shows in every copy of the batch.
///
///     torch::Tensor images = at::fromDLPack(to_dlpack(batch["image"]));
///     torch::Tensor starts = at::fromDLPack(to_dlpack(batch["label"].offsets));
[[nodiscard]] DLManagedTensor* to_dlpack(const Tensor& tensor);

/// The options of `to_dlpack_versioned`.
struct DlpackOptions {
  /// Tells the importer not to write, since a write would show in every copy of the tensor or its batch.
  bool read_only = true;
};

/// Lends a tensor to another library without a copy, in the form of DLPack 1.x, which can mark the tensor as
/// read-only. The result shares the ownership of the memory until its `deleter` is called.
[[nodiscard]] DLManagedTensorVersioned* to_dlpack_versioned(const Tensor& tensor,
                                                            const DlpackOptions& options = {});

}  // namespace millstream
