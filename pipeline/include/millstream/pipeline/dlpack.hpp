#pragma once

#include "millstream/pipeline/tensor.hpp"

struct DLManagedTensor;

namespace millstream {

/// Lends a tensor to another library, with no copy. The result shares the ownership of the memory, so it
/// outlives the batch and the run. Its `deleter` must be called once, on any thread; importers do so.
/// A Column gives its values, and its offsets and indices are tensors of their own. On a GPU, use the
/// result on the batch's stream.
///
///     torch::Tensor images = at::fromDLPack(to_dlpack(batch["image"]));
///     torch::Tensor starts = at::fromDLPack(to_dlpack(batch["label"].offsets));
[[nodiscard]] DLManagedTensor* to_dlpack(const Tensor& tensor);

}  // namespace millstream
