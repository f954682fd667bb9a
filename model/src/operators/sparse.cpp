#include "graph/sparse_input.hpp"

#include "graph/operation.hpp"
#include "millstream/model/operators.hpp"

namespace millstream::ops {
namespace {

using detail::as_matrix;
using detail::Call;
using detail::Index;

class SparseMul final : public detail::Operation {
  // A CSR matrix is three inputs: values, indices and offsets.
  enum : std::uint8_t { matrix = 0, transposed = 3, weight = 6 };

  static Index rows_of(const Call& call, std::size_t csr) { return call.in(csr + 2).size() - 1; }

  static void multiply(const Call& call, std::size_t csr, const Variable& dense, const Variable& out) {
    const kernels::SparseProduct product{call.in(csr).data(), call.in(csr + 1).data<std::int32_t>(),
                                         call.in(csr + 2).data<std::int32_t>(), dense.data(), out.data()};
    const Index rows = rows_of(call, csr);
    const bool is_long = call.in(csr).size() >= kernels::LongSparseProduct::least_mean_entries * rows;
    call.backend().launch(is_long ? kernels::Kernel(kernels::LongSparseProduct{product}) : product, rows,
                          as_matrix(dense).columns);
  }

  void infer(const Call& call) const override {
    call.expect(call.in(weight).shape().size() == 2 && rows_of(call, matrix) >= 0,
                "it takes a CSR matrix and a dense one");
    call.out().resize({rows_of(call, matrix), call.in(weight).shape()[1]});
  }

  Shape gradient_shape(const Call& call, std::size_t input) const override {
    call.expect(input == weight, "a sparse matrix has no gradient");
    return {rows_of(call, transposed), call.in(weight).shape()[1]};
  }

  void forward(const Call& call) const override { multiply(call, matrix, call.in(weight), call.out()); }

  void backward(const Call& call) const override {
    multiply(call, transposed, call.out_gradient(), call.in_gradient(weight));
  }
};

class ScatterRows final : public detail::Operation {
  void infer(const Call& call) const override {
    const Shape& shape = call.in(0).shape();
    call.expect(shape.size() == 2 && shape[0] == call.in(1).size(), "each row needs a place");
    call.out().resize({call.attributes<attributes::Scatter>().height, shape[1]});
  }

  void forward(const Call& call) const override {
    const detail::Matrix x = as_matrix(call.in(0));
    call.out().fill(0);
    call.backend().launch(kernels::ScatterRows{x.data, call.in(1).data<std::int32_t>(), call.out().data()},
                          x.rows, x.columns);
  }
};

}  // namespace

Operator sparse_mul(Name x, Name weight, Name out) {
  const SparseNames matrix(x);
  const SparseNames transposed = transposed_names(x);
  return {"sparse_mul",
          {{"X", matrix.values},
           {"XIndices", matrix.indices},
           {"XOffsets", matrix.offsets},
           {"T", transposed.values},
           {"TIndices", transposed.indices},
           {"TOffsets", transposed.offsets},
           {"Y", weight, Role::weight}},
          {{"Out", out}},
          std::make_shared<SparseMul>()};
}

Operator scatter_rows(Name x, Name rows, Name out, std::int64_t height) {
  return {"scatter_rows",
          {{"X", x}, {"rows", rows}},
          {{"Out", out}},
          std::make_shared<ScatterRows>(),
          attributes::Scatter{height}};
}

}  // namespace millstream::ops
