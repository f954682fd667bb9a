// Products, convolutions and activations in oneDNN. Each primitive is made once for its shape.

#include <omp.h>

#include <dnnl.hpp>
#include <map>

#include "contestant.hpp"

namespace {

using Description = dnnl::memory::desc;
using Tag = dnnl::memory::format_tag;
using dnnl::algorithm;
constexpr auto f32 = dnnl::memory::data_type::f32;
constexpr auto training = dnnl::prop_kind::forward_training;

/// Images stay channels-last, as all other operators have them. Filters take the layout that oneDNN prefers.
struct Convolutions {
  Convolutions(const Convolution& s, const dnnl::engine& engine)
      : x({s.batch, s.channels, s.height, s.width}, f32, Tag::nhwc),
        y({s.batch, s.filters, s.height, s.width}, f32, Tag::nhwc),
        filter({s.filters, s.channels, s.size, s.size}, f32, Tag::oihw),
        bias({s.filters}, f32, Tag::x) {
    const Description any(filter.dims(), f32, Tag::any);
    const dnnl::memory::dims step{1, 1};
    const dnnl::memory::dims border{s.size / 2, s.size / 2};
    const auto how = algorithm::convolution_auto;
    const dnnl::convolution_forward::primitive_desc onwards(
        {training, how, x, any, bias, y, step, border, border}, engine);
    const dnnl::convolution_backward_data::primitive_desc to_input({how, x, any, y, step, border, border},
                                                                   engine, onwards);
    const dnnl::convolution_backward_weights::primitive_desc to_filter({how, x, any, y, step, border, border},
                                                                       engine, onwards);
    forward = {dnnl::convolution_forward(onwards), {onwards.weights_desc(), engine}};
    input_gradient = {dnnl::convolution_backward_data(to_input), {to_input.weights_desc(), engine}};
    filter_gradient = {dnnl::convolution_backward_weights(to_filter),
                       {to_filter.diff_weights_desc(), engine}};
  }

  struct Way {
    dnnl::primitive primitive;
    dnnl::memory filter;
  };

  Description x;
  Description y;
  Description filter;
  Description bias;
  Way forward;
  Way input_gradient;
  Way filter_gradient;
};

class WithOneDnn final : public Relay {
  void multiply(const Matrix& a, const Matrix& b, const Product& out) override {
    const auto order = [](const Matrix& m) {
      return m.column_stride == 1 && m.row_stride >= m.columns ? 'N' : 'T';
    };
    const auto stride = [&](const Matrix& m) { return order(m) == 'N' ? m.row_stride : m.column_stride; };
    dnnl::error::wrap_c_api(dnnl_sgemm(order(a), order(b), a.rows, b.columns, a.columns, 1, a.data, stride(a),
                                       b.data, stride(b), out.accumulate ? 1 : 0, out.data, out.row_stride),
                            "sgemm failed");
  }

  void convolve(const Convolution& shape, const float* x, const float* filter, const float* bias,
                float* y) override {
    const Convolutions& c = convolutions(shape);
    reorder(at(c.filter, filter), c.forward.filter);
    c.forward.primitive.execute(stream_, {{DNNL_ARG_SRC, at(c.x, x)},
                                          {DNNL_ARG_WEIGHTS, c.forward.filter},
                                          {DNNL_ARG_BIAS, at(c.bias, bias)},
                                          {DNNL_ARG_DST, at(c.y, y)}});
  }

  void convolve_input_gradient(const Convolution& shape, const float* dy, const float* filter,
                               float* dx) override {
    const Convolutions& c = convolutions(shape);
    reorder(at(c.filter, filter), c.input_gradient.filter);
    c.input_gradient.primitive.execute(stream_, {{DNNL_ARG_DIFF_DST, at(c.y, dy)},
                                                 {DNNL_ARG_WEIGHTS, c.input_gradient.filter},
                                                 {DNNL_ARG_DIFF_SRC, at(c.x, dx)}});
  }

  void convolve_filter_gradient(const Convolution& shape, const float* x, const float* dy,
                                float* dfilter) override {
    const Convolutions& c = convolutions(shape);
    c.filter_gradient.primitive.execute(stream_, {{DNNL_ARG_SRC, at(c.x, x)},
                                                  {DNNL_ARG_DIFF_DST, at(c.y, dy)},
                                                  {DNNL_ARG_DIFF_WEIGHTS, c.filter_gradient.filter}});
    reorder(c.filter_gradient.filter, at(c.filter, dfilter));
  }

  void launch(const kernels::Kernel& kernel, Index rows, Index width) override {
    const Key key{kernel.index(), rows, width};
    if (const auto* relu = std::get_if<kernels::ReluGradient>(&kernel))
      return differentiate(key, algorithm::eltwise_relu_use_dst_for_bwd, *relu);
    if (const auto* tanh = std::get_if<kernels::TanhGradient>(&kernel))
      return differentiate(key, algorithm::eltwise_tanh_use_dst_for_bwd, *tanh);
    if (const auto* relu = std::get_if<kernels::AddAndRectify>(&kernel))
      return add_and_activate(key, algorithm::eltwise_relu, *relu);
    if (const auto* tanh = std::get_if<kernels::AddAndSquash>(&kernel))
      return add_and_activate(key, algorithm::eltwise_tanh, *tanh);
    Relay::launch(kernel, rows, width);
  }

  struct Key {
    auto operator<=>(const Key&) const = default;

    std::size_t kernel;
    Index rows;
    Index width;
  };

  template <class Gradient>
  void differentiate(const Key& key, algorithm function, const Gradient& k) {
    const Description all({key.rows}, f32, Tag::x);
    dnnl::primitive& primitive = loops_[key];
    if (!primitive) {
      const dnnl::eltwise_forward::primitive_desc onwards({training, function, all}, engine_);
      primitive = dnnl::eltwise_backward({{function, all, all}, engine_, onwards});
    }
    primitive.execute(stream_, {{DNNL_ARG_DST, at(all, k.y)},
                                {DNNL_ARG_DIFF_DST, at(all, k.dy)},
                                {DNNL_ARG_DIFF_SRC, at(all, k.dx)}});
  }

  void add_and_activate(const Key& key, algorithm function, const kernels::AddToRows& k) {
    const Description all({key.rows, key.width}, f32, Tag::nc);
    const Description row({1, key.width}, f32, Tag::nc);
    dnnl::primitive& primitive = loops_[key];
    if (!primitive) {
      dnnl::post_ops then;
      then.append_eltwise(1, function, 0, 0);
      dnnl::primitive_attr attributes;
      attributes.set_post_ops(then);
      primitive = dnnl::binary({{algorithm::binary_add, all, row, all}, attributes, engine_});
    }
    primitive.execute(
        stream_,
        {{DNNL_ARG_SRC_0, at(all, k.x)}, {DNNL_ARG_SRC_1, at(row, k.bias)}, {DNNL_ARG_DST, at(all, k.out)}});
  }

  const Convolutions& convolutions(const Convolution& shape) {
    return convolutions_.try_emplace(shape, shape, engine_).first->second;
  }
  dnnl::memory at(const Description& description, const float* data) const {
    return {description, engine_, const_cast<float*>(data)};
  }
  void reorder(dnnl::memory from, dnnl::memory to) { dnnl::reorder(from, to).execute(stream_, from, to); }

  dnnl::engine engine_{dnnl::engine::kind::cpu, 0};
  dnnl::stream stream_{engine_};
  std::map<Convolution, Convolutions> convolutions_;
  std::map<Key, dnnl::primitive> loops_;
};

}  // namespace

std::shared_ptr<Relay> with_onednn() {
  omp_set_num_threads(1);
  return std::make_shared<WithOneDnn>();
}
