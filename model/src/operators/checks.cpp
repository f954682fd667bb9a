#include "millstream/model/detail/operator_checks.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "graph/sparse_input.hpp"
#include "kernels/backend.hpp"
#include "millstream/model/operators.hpp"
#include "millstream/pipeline/random.hpp"
#include "operators/search/search_operators.hpp"

namespace millstream::detail {
namespace {

struct Case {
  Operator op;
  std::map<std::string, Tensor> inputs;
  bool has_gradient = true;
  Step step = {.training = true, .number = 3};
};

Tensor uniform(const Shape& shape, double low = -1, double high = 1) {
  Random random(
      {static_cast<std::uint64_t>(size_of(shape)), static_cast<std::uint64_t>(1000 * (high - low))});
  std::vector<float> values(size_of(shape));
  for (float& value : values) value = static_cast<float>(random.uniform(low, high));
  return Tensor::from(std::move(values), shape);
}

/// Three rows: one with an index twice, one with none, and one with `last` entries.
std::map<std::string, Tensor> sparse_inputs(const Tensor& weight, std::int32_t last) {
  std::vector<std::int32_t> indices{6, 2, 6};
  for (std::int32_t i = 0; i < last; ++i) indices.push_back(2 * i % 7);
  const Shape entries{std::ssize(indices)};
  const Column x{uniform(entries),
                 "x",
                 Layout::sparse,
                 Tensor::from<std::int32_t>({0, 3, 3, 3 + last}, {4}),
                 {},
                 Tensor::from(std::move(indices), entries)};
  const SparseNames names(x.name);
  std::map<std::string, Tensor> inputs = as_variables(x.name, transpose_sparse(x));
  inputs.insert({{names.values, uniform(entries)},
                 {names.indices, x.indices},
                 {names.offsets, x.offsets},
                 {"w", weight}});
  return inputs;
}

Tensor whole_numbers(std::vector<std::int32_t> values, Shape shape = {}) {
  if (shape.empty()) shape = {std::ssize(values)};
  return Tensor::from(std::move(values), shape);
}

/// An LSTM's inputs, with sequences of one to three rows.
std::map<std::string, Tensor> many_sequences(int count, std::int64_t units) {
  std::vector<std::int32_t> offsets{0};
  for (int i = 0; i < count; ++i) offsets.push_back(offsets.back() + 1 + i % 3);
  return {{"x", uniform({offsets.back(), 4 * units})},
          {"offsets", whole_numbers(offsets)},
          {"w", uniform({units, 4 * units}, -0.3, 0.3)},
          {"b", uniform({4 * units})}};
}

/// Two samples, with sentences of 3 and 4 words and of 2, the closing marks included.
std::vector<Case> sequence_cases() {
  const Tensor samples = whole_numbers({0, 7, 9});
  const Tensor sentences = whole_numbers({0, 3, 7, 9});
  const Tensor kept_starts = whole_numbers({4, 0, 7, -1}, {2, 2});
  const std::map<std::string, Tensor> recurrent{{"x", uniform({9, 1028})},
                                                {"offsets", whole_numbers({0, 3, 3, 7, 9})},
                                                {"w", uniform({257, 1028}, -0.1, 0.1)},
                                                {"b", uniform({1028})}};
  const std::map<std::string, Tensor> attending{{"q", uniform({5, 3})},
                                                {"k", uniform({9, 3})},
                                                {"v", uniform({9, 300})},
                                                {"offsets", samples},
                                                {"asking", whole_numbers({0, 1, 5})}};
  const ops::SpanNames spans("spans");
  return {
      {ops::gather_rows("x", "rows", "y"),
       {{"x", uniform({7, 300})}, {"rows", whole_numbers({6, -1, 2, 6})}}},
      {ops::sequence_places("x", "offsets", "owners", "firsts", "lasts"), recurrent, false},
      {ops::lstm("x", "offsets", "w", "b", "y", false), recurrent},
      {ops::lstm("x", "offsets", "w", "b", "y", true), recurrent},
      // On a GPU, a block takes several tiles of the first, and the second goes through cuBLAS.
      {ops::lstm("x", "offsets", "w", "b", "y", false), many_sequences(2'500, 9)},
      {ops::lstm("x", "offsets", "w", "b", "y", true), many_sequences(20'000, 2)},
      {ops::attention("q", "k", "v", "offsets", "y"), attending},
      {ops::attention("q", "k", "v", "offsets", "y", "asking"), attending},
      {ops::prune("x", "offsets", "y", 3, "parents", "before"),
       {{"x", uniform({9, 1})},
        {"offsets", samples},
        {"parents", whole_numbers({0, 0, -1, 1, 1, 1, -1, 2, -1})},
        {"before", whole_numbers({1, 0, 2, -1}, {2, 2})}},
       false},
      {ops::sentence_places("x", "offsets", "inner", "by_sample", "parents"),
       {{"x", uniform({9})}, {"offsets", samples}, {"inner", sentences}},
       false},
      {ops::list_spans("kept", "inner", spans), {{"kept", kept_starts}, {"inner", sentences}}, false},
      {ops::gold_paths("sentence", "start", "end", "by_sample", "inner", spans, "gold"),
       {{"sentence", whole_numbers({1, 0})},
        {"start", whole_numbers({1, 0})},
        {"end", whole_numbers({1, 0})},
        {"by_sample", whole_numbers({0, 2, 3})},
        {"inner", sentences},
        {spans.starts, whole_numbers({0, 0, 4, 4, 7})}},
       false},
      {ops::beam_loss({"a", "b"}, {"kept_a", "kept_b"}, "gold", "y"),
       {{"a", uniform({3, 1})},
        {"b", uniform({9, 1})},
        {"kept_a", whole_numbers({1, 2}, {2, 1})},
        {"kept_b", kept_starts},
        {"gold", whole_numbers({0, 2, 0, 8}, {2, 2})}}},
  };
}

/// Sizes are odd, and some rows are wider than a block of GPU threads, so that every edge is reached.
std::vector<Case> cases() {
  const Tensor images = uniform({3, 11, 23, 5});
  const Tensor wide = uniform({7, 300});
  const Tensor other = uniform({7, 300}, -2, 1);
  const std::map<std::string, Tensor> norm{{"x", images},
                                           {"scale", uniform({5}, 0.5, 2)},
                                           {"mean", uniform({5})},
                                           {"variance", uniform({5}, 0.5, 1)},
                                           {"shift", uniform({5}, -2, 2)}};
  const std::map<std::string, Tensor> recurrent{
      {"x", uniform({3, 6, 57})}, {"w", uniform({19, 57}, -0.3, 0.3)}, {"b", uniform({57})}};
  const Tensor positive = uniform({7, 300}, 0.1, 1);
  const Tensor rows = Tensor::from<std::int32_t>({1, 4, 6}, {3});
  const std::map<std::string, Tensor> targets{{"x", uniform({300, 1}, -9, 9)}, {"t", uniform({300}, 0, 1)}};
  const ops::Restraints restraints{.l2 = 0.1, .clip = 0.7};
  const Operator convolution = ops::conv2d("x", "w", "b", "y");
  return {
      {ops::to_float("x", "y", 0.5), {{"x", Tensor::from<std::uint8_t>({0, 7, 255}, {3})}}, false},
      {ops::fill_zeros_like("x", "y"), {{"x", wide}}},
      {ops::add({"a", "b", "c"}, "y"), {{"a", wide}, {"b", other}, {"c", wide}}},
      {ops::relu("x", "y"), {{"x", wide}}},
      {ops::sigmoid("x", "y"), {{"x", wide}}},
      {ops::tanh("x", "y"), {{"x", wide}}},
      {ops::dropout("x", "y", 0.3, 7), {{"x", wide}}},
      {ops::softmax("x", "y"), {{"x", wide}}},
      {ops::concat({"a", "b"}, "y"), {{"a", uniform({7, 3})}, {"b", wide}}},
      {ops::sparse_mul("x", "w", "y"), sparse_inputs(wide, 2)},
      {ops::sparse_mul("x", "w", "y"), sparse_inputs(wide, 300)},
      {ops::scatter_rows("x", "rows", "y", 7), {{"x", uniform({3, 300})}, {"rows", rows}}, false},
      {ops::mul("x", "w", "y"), {{"x", wide}, {"w", uniform({300, 37})}}},
      {ops::mul("x", "w", "y"), {{"x", uniform({9, 1})}, {"w", uniform({1, 4})}}},
      {ops::mul("x", "w", "y"), {{"x", uniform({1, 9})}, {"w", uniform({9, 1}, 0, 1)}}},
      {ops::rowwise_add("x", "b", "y"), {{"x", wide}, {"b", uniform({300})}}},
      {ops::rowwise_add_relu("x", "b", "y"), {{"x", wide}, {"b", uniform({300})}}},
      {ops::rowwise_add_tanh("x", "b", "y"), {{"x", wide}, {"b", uniform({300})}}},
      {convolution, {{"x", images}, {"w", uniform({18, 5, 3, 3})}, {"b", uniform({18})}}},
      {convolution, {{"x", uniform({2, 46, 173, 1})}, {"w", uniform({16, 1, 3, 3})}, {"b", uniform({16})}}},
      {convolution, {{"x", uniform({4, 3, 44, 64})}, {"w", uniform({128, 64, 3, 3})}, {"b", uniform({128})}}},
      {convolution, {{"x", images}, {"w", uniform({2, 5, 5, 5})}, {"b", uniform({2})}}},
      {ops::batch_norm("x", "scale", "mean", "variance", "shift", "y"), norm},
      {ops::batch_norm("x", "scale", "mean", "variance", "shift", "y"), norm, false, {.training = false}},
      {ops::batch_norm_relu("x", "scale", "mean", "variance", "shift", "y"), norm},
      {ops::batch_norm_relu("x", "scale", "mean", "variance", "shift", "y"),
       norm,
       false,
       {.training = false}},
      {ops::max_pool("x", "y", {2, 2}), {{"x", images}}},
      {ops::max_pool("x", "y", {1, 2}), {{"x", images}}},
      {ops::columns_to_frames("x", "y"), {{"x", images}}},
      {ops::gru("x", "w", "b", "y", false), recurrent},
      {ops::gru("x", "w", "b", "y", true), recurrent},
      {ops::gru("x", "w", "b", "y", true, true), recurrent},
      // Labels with a repeat, with nothing, and with more than fits.
      {ops::ctc("x", "labels", "offsets", "y", "counted", true),
       {{"x", uniform({3, 5, 300}, -3, 3)},
        {"labels", Tensor::from<std::int32_t>({4, 4, 270, 1, 1, 1, 1}, {7})},
        {"offsets", Tensor::from<std::int32_t>({0, 3, 3, 7}, {4})}}},
      {ops::onehot_cross_entropy("x", "labels", "y"), {{"x", uniform({3, 300}, 0.1, 1)}, {"labels", rows}}},
      {ops::logistic_loss("x", "t", "y"), targets},
      {ops::squared_error("x", "t", "y"), targets},
      {ops::sgd("w", "g", {.rate = 0.5}, restraints), {{"w", wide}, {"g", other}}, false},
      {ops::adagrad("w", "g", "s", {.rate = 0.5}, {}, "rows"),
       {{"w", wide}, {"g", uniform({3, 300})}, {"s", positive}, {"rows", rows}},
       false},
      {ops::momentum("w", "g", "v", {.rate = 0.5}, restraints),
       {{"w", wide}, {"g", other}, {"v", wide}},
       false},
      {ops::adam("w", "g", "m", "v", {.rate = 0.5}),
       {{"w", wide}, {"g", other}, {"m", wide}, {"v", positive}},
       false},
  };
}

Tensor as_floats(const Tensor& tensor) {
  if (tensor.dtype() == DType::float32) return tensor;
  const auto numbers = tensor.values<std::int32_t>();
  return Tensor::from(std::vector<float>(numbers.begin(), numbers.end()), tensor.shape());
}

/// Every value that the operator and its gradient may have written.
std::vector<Tensor> results_of(const Case& test, Scope& scope) {
  for (const auto& [name, tensor] : test.inputs) scope.create(name).assign(tensor);
  test.op.run(scope, test.step);
  if (std::holds_alternative<attributes::Update>(test.op.attributes())) {
    Net net;  // There an update has another kernel.
    net.add(test.op);
    net.run(scope, test.step);
  }

  std::vector<std::string> written;
  std::vector<std::string> of_outputs;
  std::vector<std::string> of_inputs;
  for (const Binding& output : test.op.outputs()) {
    const std::string& variable = output.variable;
    written.push_back(variable);
    scope.create(of_outputs.emplace_back(variable + ".gradient"))
        .assign(uniform(scope[variable].shape(), -1, 1.5));
  }
  for (const Binding& input : test.op.inputs()) {
    const std::string& variable = input.variable;
    const bool is_float = scope[variable].dtype() == DType::float32;
    const bool is_sparse = test.inputs.contains(SparseNames(variable).indices);
    const bool has_gradient = test.has_gradient && is_float && !is_sparse;
    of_inputs.push_back(has_gradient ? variable + ".gradient" : Operator::unwanted);
    if (is_float) written.push_back(variable);
    if (has_gradient) written.push_back(of_inputs.back());
  }
  if (test.has_gradient) test.op.gradient(of_outputs, of_inputs).run(scope, test.step);

  std::vector<Tensor> results;
  results.reserve(written.size());
  for (const std::string& name : written) results.push_back(as_floats(scope[name].read()));
  return results;
}

double relative_error(std::span<const float> actual, std::span<const float> expected) {
  double difference = 0;
  double largest = std::numeric_limits<float>::min();
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (!std::isfinite(actual[i])) return std::numeric_limits<double>::infinity();
    difference = std::max<double>(difference, std::abs(actual[i] - expected[i]));
    largest = std::max<double>(largest, std::abs(expected[i]));
  }
  return difference / largest;
}

}  // namespace

std::vector<OperatorCheck> compare_operators_with_cpu(Scope& scope) {
  Scope cpu;
  std::vector<OperatorCheck> checks;
  std::vector<Case> all = cases();
  std::ranges::move(sequence_cases(), std::back_inserter(all));
  for (const Case& test : all) {
    if (checks.empty() || checks.back().type != test.op.type()) checks.push_back({test.op.type()});
    const std::vector<Tensor> actual = results_of(test, scope);
    const std::vector<Tensor> expected = results_of(test, cpu);
    for (std::size_t i = 0; i < expected.size(); ++i) {
      checks.back().error = std::max(checks.back().error,
                                     relative_error(actual[i].values<float>(), expected[i].values<float>()));
    }
  }
  return checks;
}

std::string describe_maths(Scope& scope) { return backend_of(scope).describe(); }

}  // namespace millstream::detail
