#include <numeric>

#include "graph/operation.hpp"
#include "millstream/model/operators.hpp"

namespace millstream::ops {
namespace {

using detail::Call;

class GatherRows final : public detail::Operation {
  void infer(const Call& call) const override {
    call.expect(call.in(0).shape().size() == 2, "only a matrix has rows");
    call.out().resize({call.in(1).size(), call.in(0).shape()[1]});
  }

  void forward(const Call& call) const override {
    const Shape& shape = call.out().shape();
    call.backend().launch(
        kernels::GatherRows{call.in(0).data(), call.in(1).data<std::int32_t>(), call.out().data()}, shape[0],
        shape[1]);
  }

  /// Each row sums its own list of uses, so that no two threads add to one place.
  void backward(const Call& call) const override {
    const Shape& shape = call.in(0).shape();
    const std::vector<std::int32_t> rows = call.download(1);
    std::vector<std::int32_t> offsets(shape[0] + 1);
    for (const std::int32_t row : rows) {
      if (row >= 0) ++offsets[row];
    }
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
    std::vector<std::int32_t> uses(offsets.back());
    for (auto use = static_cast<std::int32_t>(rows.size()); use-- > 0;) {
      if (rows[use] >= 0) uses[--offsets[rows[use]]] = use;
    }
    call.backend().launch(kernels::SparseProduct{nullptr, call.upload("uses", std::move(uses)),
                                                 call.upload("offsets", std::move(offsets)),
                                                 call.out_gradient().data(), call.in_gradient(0).data()},
                          shape[0], shape[1]);
  }
};

}  // namespace

Operator gather_rows(Name x, Name rows, Name out) {
  return {"gather_rows", {{"X", x}, {"Rows", rows}}, {{"Out", out}}, std::make_shared<GatherRows>()};
}

}  // namespace millstream::ops
