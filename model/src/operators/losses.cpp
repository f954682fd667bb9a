#include "graph/operation.hpp"
#include "millstream/model/operators.hpp"

namespace millstream::ops {
namespace {

using detail::as_matrix;
using detail::Call;
using detail::Matrix;

class Softmax final : public detail::Operation {
  void infer(const Call& call) const override { call.out().resize(call.in(0).shape()); }

  void forward(const Call& call) const override {
    const Matrix x = as_matrix(call.in(0));
    call.backend().launch(kernels::Softmax{x.data, x.columns, call.out().data()}, x.rows, x.columns);
  }

  void backward(const Call& call) const override {
    const Matrix y = as_matrix(call.out());
    call.backend().launch(
        kernels::SoftmaxGradient{y.data, call.out_gradient().data(), y.columns, call.in_gradient(0).data()},
        y.rows, y.columns);
  }
};

class CrossEntropy final : public detail::Operation {
  void infer(const Call& call) const override {
    const Shape& shape = call.in(0).shape();
    call.expect(shape.size() == 2 && shape[1] > 0 && call.in(1).size() == shape[0],
                "the shapes must be [n, classes] and [n]");
    call.out().resize({shape[0]});
  }

  void forward(const Call& call) const override {
    const Matrix x = as_matrix(call.in(0));
    call.backend().launch(
        kernels::CrossEntropy{x.data, call.in(1).data<std::int32_t>(), x.columns, call.out().data()}, x.rows);
  }

  void backward(const Call& call) const override {
    const Matrix x = as_matrix(call.in(0));
    call.backend().launch(
        kernels::CrossEntropyGradient{x.data, call.in(1).data<std::int32_t>(), call.out_gradient().data(),
                                      call.in_gradient(0).data()},
        x.rows, x.columns);
  }
};

/// Compares one number per sample with its target.
template <class Forward, class Backward>
class Distance final : public detail::Operation {
  void infer(const Call& call) const override {
    const Shape& shape = call.in(0).shape();
    call.expect(!shape.empty() && call.in(0).size() == shape[0] && call.in(1).size() == shape[0],
                "there must be one value and one target for each sample");
    call.out().resize({shape[0]});
  }

  void forward(const Call& call) const override {
    call.backend().launch(Forward{call.in(0).data(), call.in(1).data(), call.out().data()},
                          call.out().size());
  }

  void backward(const Call& call) const override {
    call.backend().launch(Backward{call.in(0).data(), call.in(1).data(), call.out_gradient().data(),
                                   call.in_gradient(0).data()},
                          call.out().size());
    if (call.wants_gradient(1)) call.in_gradient(1).fill(0);
  }
};

}  // namespace

Operator softmax(Name x, Name out) {
  return {"softmax",
          {{"X", x}},
          {{"Y", out}},
          std::make_shared<Softmax>(),
          attributes::Activate{Activation::softmax}};
}

Operator onehot_cross_entropy(Name x, Name labels, Name loss) {
  return {
      "onehot_cross_entropy", {{"X", x}, {"label", labels}}, {{"Y", loss}}, std::make_shared<CrossEntropy>()};
}

Operator logistic_loss(Name logits, Name targets, Name loss) {
  return {"logistic_loss",
          {{"X", logits}, {"target", targets}},
          {{"Y", loss}},
          std::make_shared<Distance<kernels::LogisticLoss, kernels::LogisticLossGradient>>()};
}

Operator squared_error(Name x, Name targets, Name loss) {
  return {"squared_error",
          {{"X", x}, {"target", targets}},
          {{"Y", loss}},
          std::make_shared<Distance<kernels::SquaredError, kernels::SquaredErrorGradient>>()};
}

}  // namespace millstream::ops
