#include "graph/operation.hpp"
#include "millstream/model/operators.hpp"
#include "millstream/pipeline/error.hpp"
#include "millstream/pipeline/random.hpp"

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
  void forward(const Call& call) const override {
    const float scale = call.attributes<attributes::ToFloat>().scale;
    call.backend().launch(kernels::ToFloat{call.in(0).data<std::uint8_t>(), call.out().data(), scale},
                          call.out().size());
  }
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

class Dropout final : public Elementwise {
  void forward(const Call& call) const override {
    if (!call.step().training) return copy(call, call.in(0), call.out());
    const std::uint64_t seed = call.attributes<attributes::Dropout>().seed;
    const std::uint64_t key = Random({seed, static_cast<std::uint64_t>(call.step().number)}).bits();
    call.backend().launch(kernels::SetKey{key_of(call), key}, 2);
    mask(call, call.in(0), call.out());
  }

  void backward(const Call& call) const override { mask(call, call.out_gradient(), call.in_gradient(0)); }

  static std::int32_t* key_of(const Call& call) { return call.scratch<std::int32_t>("key", {2}); }

  static void mask(const Call& call, const Variable& from, const Variable& to) {
    const double rate = call.attributes<attributes::Dropout>().rate;
    call.backend().launch(
        kernels::Dropout{from.data(), to.data(), key_of(call), static_cast<std::uint32_t>(rate * 0x1p32),
                         static_cast<float>(1 / (1 - rate))},
        to.size());
  }
};

/// Its gradient is found from its output.
template <class Forward, class Backward>
class Activate final : public Elementwise {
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
  return {"to_float", {{"X", x}}, {{"Out", out}}, std::make_shared<ToFloat>(), attributes::ToFloat{scale}};
}

Operator fill_zeros_like(Name x, Name out) {
  return {"fill_zeros_like", {{"X", x}}, {{"Out", out}}, std::make_shared<Zeros>()};
}

Operator add(const std::vector<std::string>& terms, Name out) {
  detail::require(terms.size() >= 2, "add: it needs at least two terms");
  return {"add", detail::numbered(terms), {{"Out", out}}, std::make_shared<Add>()};
}

Operator dropout(Name x, Name out, double rate, std::uint64_t seed) {
  detail::require(rate >= 0 && rate < 1, "dropout: the rate must be at least 0 and below 1");
  return {
      "dropout", {{"X", x}}, {{"Out", out}}, std::make_shared<Dropout>(), attributes::Dropout{rate, seed}};
}

Operator relu(Name x, Name out) {
  return {"relu",
          {{"X", x}},
          {{"Y", out}},
          std::make_shared<Activate<kernels::Relu, kernels::ReluGradient>>(),
          attributes::Activate{Activation::relu}};
}

Operator sigmoid(Name x, Name out) {
  return {"sigmoid",
          {{"X", x}},
          {{"Y", out}},
          std::make_shared<Activate<kernels::Sigmoid, kernels::SigmoidGradient>>(),
          attributes::Activate{Activation::sigmoid}};
}

Operator tanh(Name x, Name out) {
  return {"tanh",
          {{"X", x}},
          {{"Y", out}},
          std::make_shared<Activate<kernels::Tanh, kernels::TanhGradient>>(),
          attributes::Activate{Activation::tanh}};
}

}  // namespace millstream::ops
