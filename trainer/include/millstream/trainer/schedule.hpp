#pragma once

#include <cstdint>
#include <functional>

namespace millstream {

/// A function that gives the factor on the learning rate for an update. `update` counts from 1, and `samples`
/// is the number of samples so far, including those of this update.
using Schedule = std::function<double(std::int64_t update, std::uint64_t samples)>;

/// A schedule for a run of `updates` updates. The factor rises linearly to 1 over the first twentieth of the
/// run, and then falls to nearly 0 along half a cosine.
Schedule cosine_schedule(std::int64_t updates);

/// PaddlePaddle's polynomial decay: after n samples, the factor is `(1 + a * n) ^ -b`. Neither `a` nor `b`
/// may be negative.
Schedule poly_schedule(double a, double b);

/// PaddlePaddle's exponential decay: after n samples, the factor is `a ^ (n / b)`. Both `a` and `b` must be
/// positive.
Schedule exp_schedule(double a, double b);

/// PaddlePaddle's stepwise decay: after n samples, the factor is `a ^ floor(n / b)`. Both `a` and `b` must be
/// positive.
Schedule discexp_schedule(double a, double b);

/// PaddlePaddle's linear decay: after n samples, the learning rate is `max(rate - a * n, b)`. `rate` must be
/// the optimizer's rate, and neither `a` nor `b` may be negative.
Schedule linear_schedule(double rate, double a, double b);

}  // namespace millstream
