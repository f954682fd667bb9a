#include <algorithm>
#include <type_traits>

#include "graph/operation.hpp"
#include "millstream/model/operators.hpp"
#include "millstream/pipeline/error.hpp"

namespace millstream::ops {
namespace {

using detail::as_matrix;
using detail::Call;
using detail::Matrix;

class Mul final : public detail::Operation {
  void infer(const Call& call) const override {
    Shape shape = call.in(0).shape();
    const Shape& weight = call.in(1).shape();
    call.expect(!shape.empty() && weight.size() == 2 && shape.back() == weight[0] && weight[0] > 0,
                "the shapes must be [..., k] and [k, m]");
    shape.back() = weight[1];
    call.out().resize(shape);
  }

  void forward(const Call& call) const override {
    const Matrix weight = as_matrix(call.in(1));
    call.backend().multiply(as_matrix(call.in(0)), weight, {call.out().data(), weight.columns});
  }

  void backward(const Call& call) const override {
    const Matrix x = as_matrix(call.in(0));
    const Matrix weight = as_matrix(call.in(1));
    const Matrix dout = as_matrix(call.out_gradient());
    if (call.wants_gradient(0))
      call.backend().multiply(dout, weight.transposed(), {call.in_gradient(0).data(), x.columns});
    if (call.wants_gradient(1))
      call.backend().multiply(x.transposed(), dout, {call.in_gradient(1).data(), dout.columns});
  }
};

/// `Backward`, if any, finds an activation's gradient from its output.
template <class Forward, class Backward = void>
class RowwiseAdd final : public detail::Operation {
  void infer(const Call& call) const override {
    call.expect(as_matrix(call.in(0)).columns == call.in(1).size(), "the bias must be as long as a row");
    call.out().resize(call.in(0).shape());
  }

  void forward(const Call& call) const override {
    const Matrix x = as_matrix(call.in(0));
    const kernels::AddToRows operands{x.data, call.in(1).data(), call.out().data()};
    call.backend().launch(Forward{operands}, x.rows, x.columns);
  }

  void backward(const Call& call) const override {
    const Variable& dx = call.in_gradient(0);
    if constexpr (std::is_void_v<Backward>) {
      copy(call, call.out_gradient(), dx);
    } else {
      call.backend().launch(Backward{call.out().data(), call.out_gradient().data(), dx.data()}, dx.size());
    }
    sum_columns(call, as_matrix(dx), call.in_gradient(1).data());
  }
};

class Concat final : public detail::Operation {
  void infer(const Call& call) const override {
    Shape shape = call.in(0).shape();
    call.expect(!shape.empty(), "the inputs need an axis");
    for (std::size_t i = 1; i < call.input_count(); ++i) {
      const Shape& part = call.in(i).shape();
      call.expect(part.size() == shape.size() && std::equal(part.begin(), part.end() - 1, shape.begin()),
                  "the shapes may differ in their last axis only");
      shape.back() += part.back();
    }
    call.out().resize(shape);
  }

  void forward(const Call& call) const override {
    float* to = call.out().data();
    for (std::size_t i = 0; i < call.input_count(); ++i) {
      const Matrix x = as_matrix(call.in(i));
      call.backend().launch(kernels::CopyColumns{x.data, x.columns, to, call.out().shape().back()}, x.rows,
                            x.columns);
      to += x.columns;
    }
  }

  void backward(const Call& call) const override {
    const float* from = call.out_gradient().data();
    for (std::size_t i = 0; i < call.input_count(); ++i) {
      const Matrix x = as_matrix(call.in(i));
      call.backend().launch(
          kernels::CopyColumns{from, call.out().shape().back(), call.in_gradient(i).data(), x.columns},
          x.rows, x.columns);
      from += x.columns;
    }
  }
};

}  // namespace

Operator mul(Name x, Name y, Name out) {
  return {"mul", {{"X", x}, {"Y", y, Role::weight}}, {{"Out", out}}, std::make_shared<Mul>()};
}

Operator rowwise_add(Name x, Name bias, Name out) {
  return {"rowwise_add",
          {{"X", x}, {"b", bias, Role::bias}},
          {{"Out", out}},
          std::make_shared<RowwiseAdd<kernels::AddToRows>>(),
          attributes::AddBias{}};
}

Operator rowwise_add_relu(Name x, Name bias, Name out) {
  return {"rowwise_add_relu",
          {{"X", x}, {"b", bias, Role::bias}},
          {{"Out", out}},
          std::make_shared<RowwiseAdd<kernels::AddAndRectify, kernels::ReluGradient>>(),
          attributes::AddBias{Activation::relu}};
}

Operator rowwise_add_tanh(Name x, Name bias, Name out) {
  return {"rowwise_add_tanh",
          {{"X", x}, {"b", bias, Role::bias}},
          {{"Out", out}},
          std::make_shared<RowwiseAdd<kernels::AddAndSquash, kernels::TanhGradient>>(),
          attributes::AddBias{Activation::tanh}};
}

Operator concat(const std::vector<std::string>& parts, Name out) {
  detail::require(!parts.empty(), "concat: it needs a part");
  return {"concat", detail::numbered(parts), {{"Out", out}}, std::make_shared<Concat>()};
}

}  // namespace millstream::ops
