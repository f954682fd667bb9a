#include <algorithm>

#include "graph/operation.hpp"
#include "millstream/model/operators.hpp"

namespace millstream::ops {
namespace {

using detail::Call;
using detail::Index;
using detail::Link;
using detail::Matrix;

/// Sequences are ranked by falling length, so those that a step still has are the first ones. The rows of
/// each step lie together, and make one matrix product with no padding.
class Lstm final : public detail::Operation {
  void infer(const Call& call) const override {
    const Shape& x = call.in(projected).shape();
    const Shape& w = call.in(recurrent).shape();
    call.expect(
        x.size() == 2 && w.size() == 2 && w[1] == 4 * w[0] && x[1] == w[1] && call.in(biases).size() == w[1],
        "the shapes must be [rows, 4H], [H, 4H] and 4H");
    call.out().resize({x[0], w[0]});
  }

  void forward(const Call& call) const override {
    const std::vector<kernels::LstmStep> steps = plan(call);
    if (steps.empty()) return;
    const Matrix weights = detail::as_matrix(call.in(recurrent));
    const Index units = weights.rows;
    detail::Backend& backend = call.backend();
    for (float* zeros : {steps[0].state, steps[0].cell})
      backend.launch(kernels::Fill{zeros, 0}, steps[0].rows * units);

    const float* x = call.in(projected).data();
    const float* bias = call.in(biases).data();
    float* y = call.out().data();
    std::vector<Link> links;
    for (std::size_t t = 0; t < steps.size(); ++t) {
      const kernels::LstmStep& now = steps[t];
      const Index continuing = t + 1 < steps.size() ? steps[t + 1].rows : 0;
      links.push_back({{now.state, now.rows, units},
                       weights,
                       {now.gates, 4 * units},
                       kernels::LstmForward{now, continuing, x, bias, y},
                       now.rows,
                       units});
    }
    backend.recur(links);
  }

  void backward(const Call& call) const override {
    const std::vector<kernels::LstmStep> steps = plan(call);
    float* dx = call.in_gradient(projected).data();
    if (steps.empty()) {
      for (const auto input : {recurrent, biases}) call.in_gradient(input).fill(0);
      return;
    }
    const Index rows = call.out().shape()[0];
    const Index units = call.out().shape()[1];
    detail::Backend& backend = call.backend();
    const float* dy = call.out_gradient().data();
    float* dgates = call.scratch("dgates", {rows, 4 * units});
    float* dstate = call.scratch("dstate", {steps[0].rows, units});
    float* dcell = call.scratch("dcell", {steps[0].rows, units});
    for (float* zeros : {dstate, dcell}) backend.launch(kernels::Fill{zeros, 0}, steps[0].rows * units);
    // Every step multiplies by this, and would otherwise gather it anew.
    float* turned = call.scratch("turned", {4 * units, units});
    backend.launch(kernels::Transpose{call.in(recurrent).data(), 4 * units, turned}, 4 * units, units);

    std::vector<Link> links;
    Matrix later_dz(nullptr, 0, 4 * units);
    for (auto now = steps.rbegin(); now != steps.rend(); ++now) {
      float* dz = dgates + (now->gates - steps[0].gates);
      links.push_back({later_dz,
                       {turned, 4 * units, units},
                       {dstate, units},
                       kernels::LstmBackward{*now, dy, dstate, dcell, dz, dx},
                       now->rows,
                       units});
      later_dz = {dz, now->rows, 4 * units};
    }
    backend.recur(links);

    const Matrix all(dgates, rows, 4 * units);
    backend.multiply(Matrix(steps[0].state, rows, units).transposed(), all,
                     {call.in_gradient(recurrent).data(), 4 * units});
    sum_columns(call, all, call.in_gradient(biases).data());
  }

  enum : std::uint8_t { projected, cuts, recurrent, biases };

  static std::vector<kernels::LstmStep> plan(const Call& call) {
    const bool reverse = call.attributes<attributes::Recurrence>().reverse;
    const Shape& shape = call.out().shape();
    const std::vector<std::int32_t> offsets = call.download_offsets(cuts, shape[0]);
    std::vector<std::pair<std::int32_t, std::int32_t>> ranked;  // Each sequence's length and origin.
    ranked.reserve(offsets.size());
    for (std::size_t i = 1; i < offsets.size(); ++i)
      ranked.emplace_back(offsets[i] - offsets[i - 1], reverse ? offsets[i] - 1 : offsets[i - 1]);
    std::ranges::sort(ranked, std::greater());
    std::vector<std::int32_t> origins(ranked.size());
    std::ranges::transform(ranked, origins.begin(), [](const auto& sequence) { return sequence.second; });

    kernels::LstmStep now{call.upload("origins", std::move(origins)),
                          0,
                          std::ssize(ranked),
                          call.scratch("gates", call.in(projected).shape()),
                          call.scratch("state", shape),
                          call.scratch("cell", shape),
                          call.scratch("squashed", shape)};
    std::vector<kernels::LstmStep> steps;
    while (true) {
      while (now.rows > 0 && ranked[now.rows - 1].first <= std::ssize(steps)) --now.rows;
      if (now.rows == 0) return steps;
      steps.push_back(now);
      now.shift += reverse ? -1 : 1;
      now.gates += 4 * now.rows * shape[1];
      for (float** array : {&now.state, &now.cell, &now.squashed}) *array += now.rows * shape[1];
    }
  }
};

}  // namespace

Operator lstm(Name x, Name offsets, Name weight, Name bias, Name out, bool reverse) {
  return {"lstm",
          {{"X", x}, {"Offsets", offsets}, {"Weight", weight, Role::weight}, {"Bias", bias, Role::bias}},
          {{"Y", out}},
          std::make_shared<Lstm>(),
          attributes::Recurrence{reverse}};
}

}  // namespace millstream::ops
