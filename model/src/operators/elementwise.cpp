#include "millstream/model/operators.hpp"
#include "millstream/pipeline/error.hpp"
#include "operation.hpp"

namespace millstream::ops {
namespace {

using detail::Call;

/// An operation whose output has the shape of its inputs.
class Elementwise : public detail::Operation {
  void infer(const Call& call) const override {
    call.expect_inputs_of_one_shape("the inputs must have one shape");
    call.out().resize(call.in(0).shape());
  }
};

class ToFloat final : public Elementwise {
 public:
  explicit ToFloat(float scale) : scale_(scale) {}

  void forward(const Call& call) const override {
    call.backend().launch(kernels::ToFloat{call.in(0).data<std::uint8_t>(), call.out().data(), scale_},
                          call.out().size());
  }

 private:
  float scale_;
};

class Zeros final : public Elementwise {
  void forward(const Call& call) const override { call.out().fill(0); }
  void backward(const Call& call) const override { call.in_gradient(0).fill(0); }
};

class Add final : public Elementwise {
  void forward(const Call& call) const override {
    float* sum = call.out().data();
    for (std::size_t i = 1; i < call.input_count(); ++i) {
      call.backend().launch(kernels::Add{i == 1 ? call.in(0).data() : sum, call.in(i).data(), sum},
                            call.out().size());
    }
  }

  void backward(const Call& call) const override {
    for (std::size_t i = 0; i < call.input_count(); ++i) {
      if (call.wants_gradient(i)) copy(call, call.out_gradient(), call.in_gradient(i));
    }
  }
};

/// Its gradient is found from its output.
template <class Forward, class Backward>
class Activation final : public Elementwise {
  void forward(const Call& call) const override {
    call.backend().launch(Forward{call.in(0).data(), call.out().data()}, call.out().size());
  }

  void backward(const Call& call) const override {
    call.backend().launch(Backward{call.out().data(), call.out_gradient().data(), call.in_gradient(0).data()},
                          call.out().size());
  }
};

}  // namespace

Operator to_float(Name x, Name out, float scale) {
  return {"to_float", {{"X", x}}, {{"Out", out}}, std::make_shared<ToFloat>(scale)};
}

Operator fill_zeros_like(Name x, Name out) {
  return {"fill_zeros_like", {{"X", x}}, {{"Out", out}}, std::make_shared<Zeros>()};
}

Operator add(const std::vector<std::string>& terms, Name out) {
  detail::require(terms.size() >= 2, "add: it needs at least two terms");
  return {"add", detail::numbered(terms), {{"Out", out}}, std::make_shared<Add>()};
}

Operator relu(Name x, Name out) {
  return {
      "relu", {{"X", x}}, {{"Y", out}}, std::make_shared<Activation<kernels::Relu, kernels::ReluGradient>>()};
}

Operator sigmoid(Name x, Name out) {
  return {"sigmoid",
          {{"X", x}},
          {{"Y", out}},
          std::make_shared<Activation<kernels::Sigmoid, kernels::SigmoidGradient>>()};
}

Operator tanh(Name x, Name out) {
  return {
      "tanh", {{"X", x}}, {{"Y", out}}, std::make_shared<Activation<kernels::Tanh, kernels::TanhGradient>>()};
}

}  // namespace millstream::ops
