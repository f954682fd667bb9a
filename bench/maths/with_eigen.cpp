// Products and kernels in Eigen. Rows go one at a time, since Eigen 3.4 does not vectorise a broadcast.

#include <Eigen/Core>

#include "contestant.hpp"

namespace {

using namespace kernels;  // Each overload of `run` does one kernel's launch.

Eigen::Map<const Eigen::ArrayXf> in(const float* data, Index size, Index row = 0) {
  return {data + row * size, size};
}
Eigen::Map<Eigen::ArrayXf> out(float* data, Index size, Index row = 0) { return {data + row * size, size}; }

void run(const Add& k, Index n, Index) { out(k.out, n) = in(k.a, n) + in(k.b, n); }
void run(const Relu& k, Index n, Index) { out(k.y, n) = in(k.x, n).max(0.0F); }
void run(const ReluGradient& k, Index n, Index) { out(k.dx, n) = (in(k.y, n) > 0).select(in(k.dy, n), 0.0F); }
void run(const Sigmoid& k, Index n, Index) { out(k.y, n) = in(k.x, n).logistic(); }
void run(const TanhGradient& k, Index n, Index) { out(k.dx, n) = in(k.dy, n) * (1 - in(k.y, n).square()); }

void run(const AddToRows& k, Index rows, Index n) {
  if (n == 1) return void(out(k.out, rows) = in(k.x, rows) + *k.bias);
  for (Index r = 0; r < rows; ++r) out(k.out, n, r) = in(k.x, n, r) + in(k.bias, n);
}

void run(const AddAndRectify& k, Index rows, Index n) {
  for (Index r = 0; r < rows; ++r) out(k.out, n, r) = (in(k.x, n, r) + in(k.bias, n)).max(0.0F);
}

void run(const AddAndSquash& k, Index rows, Index n) {
  for (Index r = 0; r < rows; ++r) out(k.out, n, r) = (in(k.x, n, r) + in(k.bias, n)).tanh();
}

/// Calls `add(row, the sums of the row's part)` for each row.
template <class Terms, class Add>
void sum_parts(const SumWithinParts<Terms>& k, Index parts, Index n, const Add& add) {
  out(k.parts, parts * Terms::count * n).setZero();
  for (Index r = 0; r < k.rows; ++r) add(r, k.parts + r / rows_per_part * Terms::count * n);
}

void run(const SumWithinParts<Values>& k, Index parts, Index n) {
  sum_parts(k, parts, n, [&](Index r, float* sums) { out(sums, n) += in(k.terms.x, n, r); });
}

void run(const SumWithinParts<Moments>& k, Index parts, Index n) {
  sum_parts(k, parts, n, [&](Index r, float* sums) {
    const auto d = in(k.terms.x, n, r) - in(k.terms.x, n);
    out(sums, n) += d;
    out(sums, n, 1) += d.square();
  });
}

auto standard(const Normalized& k, Index n, Index r) {
  return (in(k.x, n, r) - in(k.mean, n)) * in(k.inverse, n);
}
auto scaled(const Normalized& k, Index n, Index r) {
  return standard(k, n, r) * in(k.scale, n) + in(k.shift, n);
}
auto passed(const Normalized& k, const float* dy, Index n, Index r) {
  return (scaled(k, n, r) > k.floor).select(in(dy, n, r), 0.0F);
}

void run(const ScaleAndShift& k, Index rows, Index n) {
  for (Index r = 0; r < rows; ++r) out(k.y, n, r) = scaled(k.norm, n, r).max(k.norm.floor);
}

void run(const SumWithinParts<NormGradients>& k, Index parts, Index n) {
  Eigen::ArrayXf gradient(n);
  sum_parts(k, parts, n, [&](Index r, float* sums) {
    gradient = passed(k.terms.norm, k.terms.dy, n, r);
    out(sums, n) += gradient;
    out(sums, n, 1) += gradient * standard(k.terms.norm, n, r);
  });
}

void run(const NormInputGradient& k, Index rows, Index n) {
  for (Index r = 0; r < rows; ++r) {
    const auto shared = (in(k.dshift, n) + standard(k.norm, n, r) * in(k.dscale, n)) * k.per_row;
    out(k.dx, n, r) = in(k.norm.scale, n) * in(k.norm.inverse, n) * (passed(k.norm, k.dy, n, r) - shared);
  }
}

void run(const Softmax& k, Index rows, Index n) {
  for (Index r = 0; r < rows; ++r) {
    auto y = out(k.y, n, r);
    y = (in(k.x, n, r) - in(k.x, n, r).maxCoeff()).exp();
    y /= y.sum();
  }
}

void run(const LogNormalizer& k, Index rows, Index n) {
  for (Index r = 0; r < rows; ++r) {
    const float high = in(k.logits, n, r).maxCoeff();
    k.out[r] = high + std::log((in(k.logits, n, r) - high).exp().sum());
  }
}

void run(const LogisticLoss& k, Index n, Index) {
  auto loss = out(k.loss, n);
  loss = (in(k.target, n) > 0.5F).select(-in(k.logit, n), in(k.logit, n));
  loss = loss.max(0.0F) + (-loss.abs()).exp().log1p();
}

void run(const SparseProduct& k, Index rows, Index n) {
  for (Index r = 0; r < rows; ++r) {
    out(k.out, n, r).setZero();
    for (Index entry = k.offsets[r]; entry < k.offsets[r + 1]; ++entry)
      out(k.out, n, r) += k.term(entry, n).value * in(k.dense, n, k.indices[entry]);
  }
}

void run(const LongSparseProduct& k, Index rows, Index n) {
  run(static_cast<const SparseProduct&>(k), rows, n);
}

void run(const GruGates& k, Index rows, Index n) {
  for (Index r = 0; r < rows; ++r) {
    const Index at = k.now.at(r, n);
    auto gates = out(k.now.gates + 3 * at, 2 * n);
    gates = gates.logistic();
    out(k.now.gated + at, n) = gates.tail(n) * in(k.now.previous + at, n);
  }
}

void run(const LstmForward& k, Index rows, Index n) {
  Eigen::ArrayXf cell(n);
  for (Index r = 0; r < rows; ++r) {
    auto z = out(k.now.gates, 4 * n, r);
    const auto sum = z + in(k.x, 4 * n, k.now.place(r)) + in(k.bias, 4 * n);
    z.head(n) = sum.head(n).tanh();
    z.tail(3 * n) = sum.tail(3 * n).logistic();
    cell = z.segment(2 * n, n) * in(k.now.cell, n, r) + z.segment(n, n) * z.head(n);
    out(k.now.squashed, n, r) = cell.tanh();
    out(k.y, n, k.now.place(r)) = z.tail(n) * in(k.now.squashed, n, r);
    if (r >= k.continuing) continue;
    out(k.now.state, n, rows + r) = in(k.y, n, k.now.place(r));
    out(k.now.cell, n, rows + r) = cell;
  }
}

void run(const LstmBackward& k, Index rows, Index n) {
  for (Index r = 0; r < rows; ++r) {
    const auto g = in(k.now.gates, n, 4 * r);
    const auto i = in(k.now.gates, n, 4 * r + 1);
    const auto f = in(k.now.gates, n, 4 * r + 2);
    const auto o = in(k.now.gates, n, 4 * r + 3);
    const auto squashed = in(k.now.squashed, n, r);
    const auto of_state = in(k.dstate, n, r) + in(k.dy, n, k.now.place(r));
    auto of_cell = out(k.dcell, n, r);
    of_cell += of_state * o * (1 - squashed.square());
    out(k.dgates, n, 4 * r) = of_cell * i * (1 - g.square());
    out(k.dgates, n, 4 * r + 1) = of_cell * g * i * (1 - i);
    out(k.dgates, n, 4 * r + 2) = of_cell * in(k.now.cell, n, r) * f * (1 - f);
    out(k.dgates, n, 4 * r + 3) = of_state * squashed * o * (1 - o);
    out(k.dx, 4 * n, k.now.place(r)) = in(k.dgates, 4 * n, r);
    of_cell *= f;
  }
}

/// In pieces that stay in the first-level cache from one statement to the next.
void run(const AdamUpdate& k, Index size, Index) {
  constexpr Index piece = 1024;
  for (Index at = 0; at < size; at += piece) {
    const Index n = least(piece, size - at);
    auto values = out(k.weights.values + at, n);
    auto mean = out(k.mean + at, n);
    auto square = out(k.square + at, n);
    const auto slope =
        in(k.weights.gradient + at, n).min(k.weights.clip).max(-k.weights.clip) + k.weights.l2 * values;
    mean += k.mean_gain * (slope - mean);
    square += k.square_gain * (slope.square() - square);
    values -= k.rate * mean / (square.sqrt() + k.epsilon);
  }
}

using Dense = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Stride = Eigen::OuterStride<>;

/// Calls `use` with the matrix, as an expression whose order Eigen knows.
template <class Use>
void with_map(const Matrix& m, const Use& use) {
  using Map = Eigen::Map<const Dense, Eigen::Unaligned, Stride>;
  if (m.column_stride == 1) return use(Map(m.data, m.rows, m.columns, Stride(m.row_stride)));
  use(Map(m.data, m.columns, m.rows, Stride(m.column_stride)).transpose());
}

class WithEigen final : public Relay {
  void multiply(const Matrix& a, const Matrix& b, const Product& to) override {
    Eigen::Map<Dense, Eigen::Unaligned, Stride> result(to.data, a.rows, b.columns, Stride(to.row_stride));
    if (!to.accumulate) result.setZero();
    with_map(a, [&](const auto& left) {
      with_map(b, [&](const auto& right) { result.noalias() += left * right; });
    });
  }

  void launch(const Kernel& kernel, Index rows, Index width) override {
    std::visit(
        [&](const auto& chosen) {
          if constexpr (requires { run(chosen, rows, width); }) {
            run(chosen, rows, width);
          } else {
            Relay::launch(kernel, rows, width);
          }
        },
        kernel);
  }
};

}  // namespace

std::shared_ptr<Relay> with_eigen() { return std::make_shared<WithEigen>(); }
