#include "graph/operation.hpp"
#include "millstream/model/operators.hpp"

namespace millstream::ops {
namespace {

using detail::Call;
using detail::Index;
using detail::Matrix;

class Attention final : public detail::Operation {
  enum : std::uint8_t { queries, keys, values, key_cuts, query_cuts };

  struct Rows {
    Matrix of(const Variable& all) const { return {in(all).data, count, all.shape()[1]}; }
    detail::Product in(const Variable& all, bool accumulate = false) const {
      return {all.data() + first * all.shape()[1], all.shape()[1], accumulate};
    }

    Index first;
    Index count;
  };

  /// One sequence's share of the work. Its weights are [asking, asked].
  struct Block {
    Index weight_count() const { return asking.count * asked.count; }
    Matrix weights_in(const float* all) const { return {all + first_weight, asking.count, asked.count}; }

    Rows asking;
    Rows asked;
    Rows results;
    Index first_weight;
  };

  static bool shares_queries(const Call& call) { return call.input_count() == query_cuts; }

  static std::vector<Block> blocks_of(const Call& call) {
    const Index query_count = call.in(queries).shape()[0];
    const auto asked = call.download_offsets(key_cuts, call.in(keys).shape()[0]);
    const auto asking =
        shares_queries(call) ? std::vector<std::int32_t>() : call.download_offsets(query_cuts, query_count);
    std::vector<Block> blocks;
    Index results = 0;
    Index weights = 0;
    for (std::size_t i = 0; i + 1 < asked.size(); ++i) {
      const Rows own = asking.empty() ? Rows{0, query_count} : Rows{asking[i], asking[i + 1] - asking[i]};
      call.expect(own.count > 0 && asked[i + 1] > asked[i], "each sequence needs a query and a key");
      blocks.push_back({own, {asked[i], asked[i + 1] - asked[i]}, {results, own.count}, weights});
      results += own.count;
      weights += blocks.back().weight_count();
    }
    return blocks;
  }

  static float* weights_for(const Call& call, const char* name, const std::vector<Block>& blocks) {
    return call.scratch(name,
                        {blocks.empty() ? 0 : blocks.back().first_weight + blocks.back().weight_count()});
  }

  void infer(const Call& call) const override {
    const Shape& q = call.in(queries).shape();
    const Shape& k = call.in(keys).shape();
    const Shape& v = call.in(values).shape();
    call.expect(q.size() == 2 && k.size() == 2 && v.size() == 2 && q[1] == k[1] && k[0] == v[0],
                "the shapes must be [queries, d], [rows, d] and [rows, e]");
    const Index cuts = call.in(key_cuts).size();
    call.expect(shares_queries(call) || call.in(query_cuts).size() == cuts,
                "each sequence needs its queries");
    call.out().resize({shares_queries(call) ? q[0] * (cuts - 1) : q[0], v[1]});
  }

  void forward(const Call& call) const override {
    const std::vector<Block> blocks = blocks_of(call);
    float* weights = weights_for(call, "weights", blocks);
    detail::Backend& backend = call.backend();
    for (const Block& block : blocks) {
      float* own = weights + block.first_weight;
      const Index width = block.asked.count;
      backend.multiply(block.asking.of(call.in(queries)), block.asked.of(call.in(keys)).transposed(),
                       {own, width});
      backend.launch(kernels::Softmax{own, width, own}, block.asking.count, width);
      backend.multiply(block.weights_in(weights), block.asked.of(call.in(values)),
                       block.results.in(call.out()));
    }
  }

  void backward(const Call& call) const override {
    const std::vector<Block> blocks = blocks_of(call);
    const float* weights = weights_for(call, "weights", blocks);
    float* dproducts = weights_for(call, "dproducts", blocks);
    Variable& dqueries = call.in_gradient(queries);
    dqueries.fill(0);
    detail::Backend& backend = call.backend();
    for (const Block& block : blocks) {
      const Matrix dy = block.results.of(call.out_gradient());
      float* own = dproducts + block.first_weight;
      const Index width = block.asked.count;
      if (call.wants_gradient(values))
        backend.multiply(block.weights_in(weights).transposed(), dy,
                         block.asked.in(call.in_gradient(values)));
      backend.multiply(dy, block.asked.of(call.in(values)).transposed(), {own, width});
      backend.launch(kernels::SoftmaxGradient{weights + block.first_weight, own, width, own}, dy.rows, width);
      backend.multiply(block.weights_in(dproducts), block.asked.of(call.in(keys)),
                       block.asking.in(dqueries, true));
      backend.multiply(block.weights_in(dproducts).transposed(), block.asking.of(call.in(queries)),
                       block.asked.in(call.in_gradient(keys)));
    }
  }
};

}  // namespace

Operator attention(Name queries, Name keys, Name values, Name offsets, Name out, Name query_offsets) {
  std::vector<Binding> inputs{{"Queries", queries}, {"Keys", keys}, {"Values", values}, {"Offsets", offsets}};
  if (!query_offsets.empty()) inputs.push_back({"QueryOffsets", query_offsets});
  return {"attention", std::move(inputs), {{"Out", out}}, std::make_shared<Attention>()};
}

}  // namespace millstream::ops
