#pragma once

#include <memory>

#include "kernels/backend.hpp"

namespace millstream::detail {

/// `threads` is as in ScopeOptions.
std::shared_ptr<Backend> make_cpu_backend(int threads);

}  // namespace millstream::detail
