#include "graph/operation.hpp"
#include "millstream/model/operators.hpp"

namespace millstream::ops {
namespace {

using detail::Call;

class Conv2d final : public detail::Operation {
  enum : std::uint8_t { x, filter, bias };

  static detail::Convolution shape_of(const Call& call) {
    const Shape& image = call.in(x).shape();
    const Shape& weights = call.in(filter).shape();
    call.expect(image.size() == 4 && size_of(image) > 0,
                "the input must be [batch, height, width, channels]");
    call.expect(
        weights.size() == 4 && weights[1] == image[3] && weights[2] == weights[3] && weights[2] % 2 == 1,
        "the filter must be [filters, channels, k, k], with an odd k");
    call.expect(call.in(bias).size() == weights[0], "there must be one bias for each filter");
    return {image[0], image[1], image[2], image[3], weights[0], weights[2]};
  }

  void infer(const Call& call) const override {
    const auto shape = shape_of(call);
    call.out().resize({shape.batch, shape.height, shape.width, shape.filters});
  }

  void forward(const Call& call) const override {
    call.backend().convolve(shape_of(call), call.in(x).data(), call.in(filter).data(), call.in(bias).data(),
                            call.out().data());
  }

  void backward(const Call& call) const override {
    const auto shape = shape_of(call);
    const detail::Matrix dy = detail::as_matrix(call.out_gradient());
    if (call.wants_gradient(x)) {
      call.backend().convolve_input_gradient(shape, dy.data, call.in(filter).data(),
                                             call.in_gradient(x).data());
    }
    call.backend().convolve_filter_gradient(shape, call.in(x).data(), dy.data,
                                            call.in_gradient(filter).data());
    sum_columns(call, dy, call.in_gradient(bias).data());
  }
};

}  // namespace

Operator conv2d(Name x, Name filter, Name bias, Name out) {
  return {"conv2d",
          {{"X", x}, {"Filter", filter, Role::weight}, {"Bias", bias, Role::bias}},
          {{"Y", out}},
          std::make_shared<Conv2d>()};
}

}  // namespace millstream::ops
