#pragma once

#include <filesystem>

#include "millstream/pipeline/tensor.hpp"

namespace millstream {

/// Writes a tensor as a file that `numpy.load` reads.
void save_npy(const std::filesystem::path& path, const Tensor& tensor);

}  // namespace millstream
