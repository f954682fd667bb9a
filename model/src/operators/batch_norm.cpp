#include "millstream/model/operators.hpp"
#include "operation.hpp"

namespace millstream::ops {
namespace {

using detail::Call;
using detail::Matrix;

class BatchNorm final : public detail::Operation {
  enum : std::uint8_t { x, scale, mean, variance, shift };

  static kernels::Statistics statistics_of(const Call& call) {
    const Shape channels = {call.in(scale).size()};
    return {call.scratch("mean", channels), call.scratch("inverse", channels), call.in(mean).data(),
            call.in(variance).data()};
  }

  /// Completes the two sums per channel that `make_kernel(parts)` takes within each part of the rows.
  template <class MakeKernel>
  static const float* two_sums(const Call& call, const Matrix& input, const MakeKernel& make_kernel) {
    float* sums = call.scratch("sums", {2, input.columns});
    sum_in_parts(call, input, 2, sums, make_kernel);
    return sums;
  }

  void infer(const Call& call) const override {
    const Matrix input = detail::as_matrix(call.in(x));
    call.expect(input.rows > 0, "the input must not be empty");
    for (const auto parameter : {scale, mean, variance, shift}) {
      call.expect(call.in(parameter).size() == input.columns,
                  "each parameter must have one value per channel");
    }
    call.out().resize(call.in(x).shape());
  }

  void forward(const Call& call) const override {
    const Matrix input = detail::as_matrix(call.in(x));
    const kernels::Statistics statistics = statistics_of(call);
    if (call.step().training) {
      const float* moments = two_sums(
          call, input, [&](float* parts) { return kernels::MomentParts{input.data, input.rows, parts}; });
      call.backend().launch(
          kernels::TrainingStatistics{input.data, moments, input.rows, input.columns, statistics},
          input.columns);
    } else {
      call.backend().launch(kernels::InferenceStatistics{statistics}, input.columns);
    }
    const kernels::Standardized z{input.data, statistics.mean, statistics.inverse};
    call.backend().launch(
        kernels::ScaleAndShift{z, call.in(scale).data(), call.in(shift).data(), call.out().data()},
        input.rows, input.columns);
  }

  void backward(const Call& call) const override {
    const Matrix input = detail::as_matrix(call.in(x));
    const kernels::Statistics statistics = statistics_of(call);
    const kernels::Standardized z{input.data, statistics.mean, statistics.inverse};
    const float* dy = call.out_gradient().data();

    const float* dshift = two_sums(
        call, input, [&](float* parts) { return kernels::NormGradientParts{z, dy, input.rows, parts}; });
    const float* dscale = dshift + input.columns;
    call.backend().copy(call.in_gradient(shift).data(), dshift, input.columns * sizeof(float));
    call.backend().copy(call.in_gradient(scale).data(), dscale, input.columns * sizeof(float));
    call.backend().launch(
        kernels::NormInputGradient{z, dy, call.in(scale).data(), dshift, dscale,
                                   1 / static_cast<float>(input.rows), call.in_gradient(x).data()},
        input.rows, input.columns);
    for (const auto running : {mean, variance}) {
      if (call.wants_gradient(running)) call.in_gradient(running).fill(0);
    }
  }
};

}  // namespace

Operator batch_norm(Name x, Name scale, Name mean, Name variance, Name shift, Name out) {
  return {"batch_norm",
          {{"X", x}, {"Scale", scale}, {"Mean", mean}, {"Variance", variance}, {"Shift", shift}},
          {{"Y", out}},
          std::make_shared<BatchNorm>()};
}

}  // namespace millstream::ops
