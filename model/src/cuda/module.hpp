#pragma once

#include <memory>

#include "kernels/backend.hpp"
#include "millstream/pipeline/detail/gpu.hpp"

// What the module cuda_maths exports.
extern "C" void millstream_make_backend(const std::shared_ptr<millstream::detail::Gpu>& gpu,
                                        std::shared_ptr<millstream::detail::Backend>& backend);
