#pragma once

#include <cstdint>
#include <functional>

namespace millstream {

/// The factor on the learning rate at an update. Updates count from 1, and the samples include its own.
using Schedule = std::function<double(std::int64_t update, std::uint64_t samples)>;

/// Rises over the first twentieth of `updates`, and then falls to nearly 0 along half a cosine.
Schedule cosine_schedule(std::int64_t updates);

// PaddlePaddle's schedules, in the samples n.

/// (1 + a n) ^ -b
Schedule poly_schedule(double a, double b);
/// a ^ (n / b)
Schedule exp_schedule(double a, double b);
/// a ^ floor(n / b)
Schedule discexp_schedule(double a, double b);
/// Makes the learning rate max(rate - a n, b).
Schedule linear_schedule(double rate, double a, double b);

}  // namespace millstream
