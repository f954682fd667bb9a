#pragma once

#include <memory>

#include "millstream/pipeline/detail/gpu.hpp"

// What the module cuda_driver exports.
extern "C" {
int millstream_count_gpus();
void millstream_open_gpu(int index, std::shared_ptr<millstream::detail::Gpu>& gpu);
}
