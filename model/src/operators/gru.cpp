#include "graph/operation.hpp"
#include "millstream/model/operators.hpp"

namespace millstream::ops {
namespace {

using detail::Call;
using detail::Index;
using detail::Link;
using detail::Matrix;

enum : std::uint8_t { input, weight, bias };

/// The sizes of one run, and what its forward pass keeps for the backward one.
struct Unrolled {
  explicit Unrolled(const Call& call)
      : reverse(call.attributes<attributes::Recurrence>().reverse),
        bounded(call.attributes<attributes::Recurrence>().bounded),
        batch(call.in(input).shape()[0]),
        frames(call.in(input).shape()[1]),
        units(call.in(weight).shape()[0]),
        gates(call.scratch("gates", call.in(input).shape())),
        previous(call.scratch("previous", call.out().shape())),
        gated(call.scratch("gated", call.out().shape())),
        gate_weights(call.in(weight).data(), units, 2 * units),
        candidate_weights(call.in(weight).data() + 2 * units * units, units, units) {}

  Index frame_at(Index step) const { return reverse ? frames - 1 - step : step; }
  kernels::GruFrame at(Index frame) const { return {frames, frame, gates, previous, gated, bounded}; }

  /// One frame of every sample, from an array shaped like the output.
  Matrix states(const float* all, Index frame) const {
    return {all + frame * units, batch, units, frames * units};
  }

  bool reverse;
  bool bounded;
  Index batch;
  Index frames;
  Index units;
  float* gates;
  float* previous;
  float* gated;
  Matrix gate_weights;
  Matrix candidate_weights;
};

class Gru final : public detail::Operation {
  void infer(const Call& call) const override {
    const Shape& x = call.in(input).shape();
    const Shape& w = call.in(weight).shape();
    call.expect(
        x.size() == 3 && w.size() == 2 && w[1] == 3 * w[0] && x[2] == w[1] && call.in(bias).size() == w[1],
        "the shapes must be [batch, frames, 3H], [H, 3H] and 3H");
    call.out().resize({x[0], x[1], w[0]});
  }

  void forward(const Call& call) const override {
    const Unrolled run(call);
    const Index units = run.units;
    detail::Backend& backend = call.backend();
    backend.launch(kernels::AddToRows{call.in(input).data(), call.in(bias).data(), run.gates},
                   run.batch * run.frames, 3 * units);
    backend.launch(kernels::Fill{run.previous, 0}, call.out().size());

    std::vector<Link> links;
    for (Index step = 0; step < run.frames; ++step) {
      const Index t = run.frame_at(step);
      const Index onward = step + 1 < run.frames ? run.frame_at(step + 1) - t : 0;
      float* sums = run.gates + t * 3 * units;
      const Index stride = run.frames * 3 * units;
      links.push_back({run.states(run.previous, t),
                       run.gate_weights,
                       {sums, stride, true},
                       kernels::GruGates{run.at(t)},
                       run.batch,
                       units});
      links.push_back({run.states(run.gated, t),
                       run.candidate_weights,
                       {sums + 2 * units, stride, true},
                       kernels::GruState{run.at(t), onward, call.out().data()},
                       run.batch,
                       units});
    }
    backend.recur(links);
  }

  void backward(const Call& call) const override {
    const Unrolled run(call);
    const Index units = run.units;
    detail::Backend& backend = call.backend();
    const float* dy = call.out_gradient().data();
    float* dgates = call.in_gradient(input).data();
    float* dgated = call.scratch("dgated", {run.batch, units});
    float* carry = call.scratch("carry", {run.batch, units});
    backend.launch(kernels::Fill{carry, 0}, run.batch * units);

    std::vector<Link> links;
    Matrix later_dgates(nullptr, 0, 2 * units);
    for (Index step = run.frames - 1; step >= 0; --step) {
      const Index t = run.frame_at(step);
      const float* dsums = dgates + t * 3 * units;
      const Index stride = run.frames * 3 * units;
      links.push_back({later_dgates,
                       run.gate_weights.transposed(),
                       {carry, units, true},
                       kernels::GruStateGradient{run.at(t), dy, carry, dgates},
                       run.batch,
                       units});
      links.push_back({{dsums + 2 * units, run.batch, units, stride},
                       run.candidate_weights.transposed(),
                       {dgated, units},
                       kernels::GruResetGradient{run.at(t), dgated, carry, dgates},
                       run.batch,
                       units});
      later_dgates = {dsums, run.batch, 2 * units, stride};
    }
    backend.recur(links);

    // The weights' gradients need no order, so all frames go into one product.
    const Index rows = run.batch * run.frames;
    float* dweight = call.in_gradient(weight).data();
    backend.multiply(Matrix(run.previous, rows, units).transposed(), {dgates, rows, 2 * units, 3 * units},
                     {dweight, 2 * units});
    backend.multiply(Matrix(run.gated, rows, units).transposed(),
                     {dgates + 2 * units, rows, units, 3 * units}, {dweight + 2 * units * units, units});
    sum_columns(call, {dgates, rows, 3 * units}, call.in_gradient(bias).data());
  }
};

}  // namespace

Operator gru(Name x, Name weight, Name bias, Name out, bool reverse, bool bounded) {
  return {"gru",
          {{"X", x}, {"Weight", weight, Role::weight}, {"Bias", bias, Role::bias}},
          {{"Y", out}},
          std::make_shared<Gru>(),
          attributes::Recurrence{reverse, bounded}};
}

}  // namespace millstream::ops
