#include <algorithm>
#include <cmath>

#include "graph/operation.hpp"
#include "millstream/model/operators.hpp"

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

  static kernels::Normalized normalized(const Call& call, const kernels::Statistics& statistics) {
    const float floor = call.attributes<attributes::BatchNorm>().then == Activation::relu ? 0 : -INFINITY;
    return {call.in(x).data(),     statistics.mean,       statistics.inverse,
            call.in(scale).data(), call.in(shift).data(), floor};
  }

  template <class Terms>
  static const float* two_sums(const Call& call, const Matrix& input, const Terms& terms) {
    float* sums = call.scratch("sums", {2, input.columns});
    sum_terms(call, input, terms, sums);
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
      const float* moments = two_sums(call, input, kernels::Moments{input.data});
      // The statistics follow the weights while those change fast, and later average over more batches.
      const float share = std::clamp(9 / static_cast<float>(call.step().number + 8), 0.02F, 1.0F);
      call.backend().launch(
          kernels::TrainingStatistics{input.data, moments, input.rows, input.columns, statistics, share},
          input.columns);
    } else {
      call.backend().launch(kernels::InferenceStatistics{statistics}, input.columns);
    }
    call.backend().launch(kernels::ScaleAndShift{normalized(call, statistics), call.out().data()}, input.rows,
                          input.columns);
  }

  void backward(const Call& call) const override {
    const Matrix input = detail::as_matrix(call.in(x));
    const kernels::Normalized norm = normalized(call, statistics_of(call));
    const float* dy = call.out_gradient().data();

    const float* dshift = two_sums(call, input, kernels::NormGradients{norm, dy});
    const float* dscale = dshift + input.columns;
    call.backend().copy(call.in_gradient(shift).data(), dshift, input.columns * sizeof(float));
    call.backend().copy(call.in_gradient(scale).data(), dscale, input.columns * sizeof(float));
    call.backend().launch(
        kernels::NormInputGradient{norm, dy, dshift, dscale, 1 / static_cast<float>(input.rows),
                                   call.in_gradient(x).data()},
        input.rows, input.columns);
    for (const auto running : {mean, variance}) {
      if (call.wants_gradient(running)) call.in_gradient(running).fill(0);
    }
  }
};

Operator normalizing(const char* type, Activation then, Name x, Name scale, Name mean, Name variance,
                     Name shift, Name out) {
  return {type,
          {{"X", x},
           {"Scale", scale, Role::scale},
           {"Mean", mean, Role::statistic},
           {"Variance", variance, Role::statistic},
           {"Shift", shift, Role::bias}},
          {{"Y", out}},
          std::make_shared<BatchNorm>(),
          attributes::BatchNorm{then}};
}

}  // namespace

Operator batch_norm(Name x, Name scale, Name mean, Name variance, Name shift, Name out) {
  return normalizing("batch_norm", Activation::none, x, scale, mean, variance, shift, out);
}

Operator batch_norm_relu(Name x, Name scale, Name mean, Name variance, Name shift, Name out) {
  return normalizing("batch_norm_relu", Activation::relu, x, scale, mean, variance, shift, out);
}

}  // namespace millstream::ops
