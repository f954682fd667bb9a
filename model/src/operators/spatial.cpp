#include "graph/operation.hpp"
#include "millstream/model/operators.hpp"
#include "millstream/pipeline/error.hpp"

namespace millstream::ops {
namespace {

using detail::Call;
using detail::Index;

struct Images {
  explicit Images(const Call& call) {
    const Shape& shape = call.in(0).shape();
    call.expect(shape.size() == 4, "the input must be [batch, height, width, channels]");
    batch = shape[0];
    height = shape[1];
    width = shape[2];
    channels = shape[3];
  }

  Index batch;
  Index height;
  Index width;
  Index channels;
};

class MaxPool final : public detail::Operation {
  void infer(const Call& call) const override {
    const Images x(call);
    const Window window = call.attributes<attributes::Pooling>().window;
    call.out().resize({x.batch, kernels::ceil_div(x.height, window.height),
                       kernels::ceil_div(x.width, window.width), x.channels});
  }

  void forward(const Call& call) const override {
    launch(call, kernels::MaxPool{pooling(call), call.in(0).data(), call.out().data(), places(call)});
  }

  void backward(const Call& call) const override {
    launch(call, kernels::MaxPoolGradient{pooling(call), places(call), call.out_gradient().data(),
                                          call.in_gradient(0).data()});
  }

  static kernels::Pooling pooling(const Call& call) {
    const Images x(call);
    const Window window = call.attributes<attributes::Pooling>().window;
    return {x.height, x.width, window.height, window.width};
  }

  static std::int32_t* places(const Call& call) {
    return call.scratch<std::int32_t>("places", call.out().shape());
  }

  static void launch(const Call& call, const kernels::Kernel& kernel) {
    const detail::Matrix y = detail::as_matrix(call.out());
    call.backend().launch(kernel, y.rows, y.columns);
  }
};

class ColumnsToFrames final : public detail::Operation {
  static void move(const Call& call, bool to_frames, const Variable& from, const Variable& to) {
    const Images x(call);
    call.backend().launch(kernels::MoveFrames{x.height, x.width, to_frames, from.data(), to.data()},
                          x.batch * x.height * x.width, x.channels);
  }

  void infer(const Call& call) const override {
    const Images x(call);
    call.out().resize({x.batch, x.width, x.channels * x.height});
  }

  void forward(const Call& call) const override { move(call, true, call.in(0), call.out()); }
  void backward(const Call& call) const override {
    move(call, false, call.out_gradient(), call.in_gradient(0));
  }
};

}  // namespace

Operator max_pool(Name x, Name out, Window window) {
  detail::require(window.width > 0 && window.height > 0, "max_pool: the window must be at least 1x1");
  return {"max_pool", {{"X", x}}, {{"Y", out}}, std::make_shared<MaxPool>(), attributes::Pooling{window}};
}

Operator columns_to_frames(Name x, Name out) {
  return {"columns_to_frames", {{"X", x}}, {{"Y", out}}, std::make_shared<ColumnsToFrames>()};
}

}  // namespace millstream::ops
