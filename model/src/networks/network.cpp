#include "millstream/model/network.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <stdexcept>
#include <utility>

#include "graph/sparse_input.hpp"
#include "millstream/model/backward.hpp"
#include "millstream/pipeline/detail/gpu.hpp"
#include "millstream/pipeline/random.hpp"

namespace millstream {
namespace {

/// Kernels use ids as addresses, so none may go unchecked.
void check_ids(const Column& column, const Tensor& ids, std::int64_t count, const Batch& batch) {
  const auto all = ids.values<std::int32_t>();
  const auto is_bad = [count](std::int32_t id) { return id < 0 || id >= count; };
  if (std::ranges::count_if(all, is_bad) == 0) return;  // Unlike a search, this vectorises.
  const auto bad = std::ranges::find_if(all, is_bad);
  std::size_t row = (bad - all.begin()) * batch.size() / all.size();
  if (column.layout != Layout::dense) {
    const auto ends = column.offsets.values<std::int32_t>().subspan(1);
    row = std::ranges::upper_bound(ends, bad - all.begin()) - ends.begin();
  }
  throw Error(batch.origins()[row], "feed",
              fmt::format("column '{}' has the id {}, outside 0 to {}", column.name, *bad, count - 1));
}

Shape with_rows(std::size_t rows, Shape sample) {
  sample.insert(sample.begin(), static_cast<std::int64_t>(rows));
  return sample;
}

/// Gives each free axis its size in `example`, or else 1.
Shape sized_like(Shape shape, const Shape& example = {}) {
  for (std::size_t axis = 1; axis < shape.size(); ++axis) {
    if (shape[axis] == 0) shape[axis] = axis < example.size() ? example[axis] : 1;
  }
  return shape;
}

Tensor as_items(const Tensor& values, const Shape& item) {
  return {owner_of(values), values.dtype(), with_rows(values.size() / size_of(item), item), values.device()};
}

/// Operators plan their work from offsets and labels, so a variable on a GPU keeps a copy of those on the
/// CPU.
void assign(Variable& variable, const Tensor& values, const Tensor& original) {
  variable.assign(values);
  if (original.dtype() != DType::int32) return;
  const auto numbers = original.values<std::int32_t>();
  known_values(variable) = Tensor::from(std::vector(numbers.begin(), numbers.end()), variable.shape());
}

std::string describe_column(DType dtype, Layout layout, const Shape& shape) {
  if (layout == Layout::dense) return fmt::format("{} {}", to_string(dtype), to_string(shape));
  if (layout == Layout::sparse) return fmt::format("sparse {} {}", to_string(dtype), to_string(shape));
  return fmt::format("{} lists{}", to_string(dtype), layout == Layout::nested ? " of lists" : "");
}

void check_column(const NetworkInput& input, const Batch& batch) {
  const Column& column = batch[input.column];
  const bool sparse = column.layout == Layout::sparse;
  const std::string wanted = describe_column(
      input.dtype, input.layout, sized_like(with_rows(batch.size(), input.shape), column.shape()));
  const std::string given = describe_column(
      column.dtype(), column.layout, sparse ? with_rows(batch.size(), {column.width}) : column.shape());
  if (given != wanted)
    throw std::invalid_argument(
        fmt::format("the network takes column '{}' as {}, but it is {}", column.name, wanted, given));
  if (sparse) check_ids(column, column.indices, column.width, batch);
  if (input.ids > 0) check_ids(column, column, input.ids, batch);
}

template <class Named>
Named& named(std::vector<Named>& all, const std::string& name, const char* kind) {
  const auto found = std::ranges::find(all, name, &Named::name);
  if (found == all.end()) throw std::invalid_argument(fmt::format("the network has no {} '{}'", kind, name));
  return *found;
}

std::ptrdiff_t count_uses(const Net& net, const std::string& variable) {
  std::ptrdiff_t uses = 0;
  for (const Operator& op : net.operators())
    uses += std::ranges::count(op.inputs(), variable, &Binding::variable);
  return uses;
}

Tensor initial_values(const Parameter& parameter, Random random) {
  std::vector<float> values(size_of(parameter.shape), static_cast<float>(parameter.mean));
  if (parameter.deviation != 0) {
    for (float& value : values)
      value =
          static_cast<float>(parameter.mean + parameter.deviation * (parameter.uniform ? random.uniform(-1, 1)
                                                                                       : random.normal()));
  }
  return Tensor::from(std::move(values), parameter.shape);
}

}  // namespace

std::string offsets_name(const std::string& input) { return input + ".offsets"; }
std::string inner_offsets_name(const std::string& input) { return input + ".inner_offsets"; }

Variable& Network::create(const std::string& name) {
  detail::require(loss_.values.empty(), "a network cannot grow once it has its loss");
  if (scope_.contains(name)) throw std::invalid_argument(fmt::format("the network already has a '{}'", name));
  return scope_.create(name);
}

std::string Network::input(NetworkInput input) {
  const bool sparse = input.layout == Layout::sparse;
  detail::require(!sparse || (input.shape.size() == 1 && input.shape[0] > 0 && input.dtype == DType::float32),
                  "a sparse input must be float32, and its shape its width");
  if (input.column.empty()) input.column = input.name;

  // Layers are shaped for a batch of one until a real one is fed.
  if (sparse) {
    for (const SparseNames& names : {SparseNames(input.name), transposed_names(input.name)}) {
      create(names.values).resize({1});
      create(names.indices).resize({1}, DType::int32);
      create(names.offsets).resize({2}, DType::int32);
    }
    create(touched_name(input.name)).resize({1}, DType::int32);
  } else {
    create(input.name).resize(sized_like(with_rows(1, input.shape)), input.dtype);
    if (input.layout != Layout::dense) create(offsets_name(input.name)).resize({2}, DType::int32);
    if (input.layout == Layout::nested) create(inner_offsets_name(input.name)).resize({2}, DType::int32);
  }
  return inputs_.emplace_back(std::move(input)).name;
}

std::string Network::parameter(Parameter parameter) {
  create(parameter.name).assign(initial_values(parameter, Random({seed_, parameters_.size()})));
  return parameters_.emplace_back(std::move(parameter)).name;
}

std::string Network::add(Operator op) {
  for (const Binding& output : op.outputs()) create(output.variable);
  op.infer_shapes(scope_);
  for (const Binding& input : op.inputs()) {
    const auto parameter = std::ranges::find(parameters_, input.variable, &Parameter::name);
    if (parameter != parameters_.end() && input.role != Role::data) parameter->role = input.role;
  }
  forward_.add(std::move(op));
  return forward_.operators().back().outputs().front().variable;
}

std::string Network::next_layer(const std::string& kind) {
  return fmt::format("__{}_{}__", kind, layer_counts_[kind]++);
}

void Network::set_loss(Loss loss) {
  std::set<std::string> constants = forward_.inputs();
  for (const Parameter& parameter : parameters_) {
    if (parameter.trainable) constants.erase(parameter.name);
  }
  for (const std::string& name : forward_.outputs()) {
    if (scope_[name].dtype() != DType::float32) constants.insert(name);  // A choice has no gradient.
  }
  create(gradient_name(loss.values)).resize(scope_[loss.values].shape());
  backward_ = millstream::backward_net(forward_, loss.values, std::move(constants));
  for (const Parameter& parameter : parameters_) {
    detail::require(
        parameter.rows.empty() || !parameter.trainable || count_uses(backward_, parameter.name) <= 1,
        "a parameter with a partial gradient may be used only once");
  }
  backward_.infer_shapes(scope_);
  std::set<std::string> of_batch = forward_.inputs();
  of_batch.merge(forward_.outputs());
  for (const Parameter& parameter : parameters_) of_batch.erase(parameter.name);
  of_batch_.assign(of_batch.begin(), of_batch.end());
  loss_ = std::move(loss);
}

void Network::feed_from(const std::string& input, std::string column) {
  named(inputs_, input, "input").column = std::move(column);
}

void Network::tune(const std::string& parameter, double rate, double clip) {
  Parameter& found = named(parameters_, parameter, "parameter");
  found.rate = rate;
  found.clip = clip;
}

void Network::feed(const NetworkInput& input, const Batch& source, const Batch& host) {
  check_column(input, host);
  const Column& column = source[input.column];
  const bool has_lists = input.layout == Layout::ragged || input.layout == Layout::nested;
  const Column& original = host[input.column];
  assign(scope_[input.name], has_lists ? as_items(column, input.shape) : static_cast<const Tensor&>(column),
         original);
  if (has_lists) assign(scope_[offsets_name(input.name)], column.offsets, original.offsets);
  if (input.layout == Layout::nested)
    assign(scope_[inner_offsets_name(input.name)], column.inner_offsets, original.inner_offsets);
  if (input.layout != Layout::sparse) return;
  scope_[offsets_name(input.name)].assign(column.offsets);
  scope_[SparseNames(input.name).indices].assign(column.indices);
}

void Network::feed_transpose(const NetworkInput& input, const TransposedBatch& batch) {
  const auto made = batch.transposes.find(input.column);
  const SparseTranspose transpose =
      made != batch.transposes.end() ? made->second : transpose_sparse(batch.batch.host()[input.column]);
  for (const auto& [name, tensor] : as_variables(input.name, transpose)) scope_[name].assign(tensor);
  known_values(scope_[touched_name(input.name)]) = transpose.touched;  // Ranks unite these on the CPU.
}

void Network::run(const Net& net, const TransposedBatch& given, const Step& step) {
  trained_last_ = false;
  const Batch& batch = given.batch;
  const Batch host = batch.host();
  // A batch that was prefetched for another device or stream is copied again, which is slow but right.
  const Batch& source = batch.device() == scope_.device() && batch.stream() == nullptr ? batch : host;
  detail::with_batch_size(batch.size(), [&] {
    for (const NetworkInput& input : inputs_) {
      if (!net.reads(input.name)) continue;
      feed(input, source, host);
      if (step.training && input.layout == Layout::sparse) feed_transpose(input, given);
    }
    net.run(scope_, step);
  });
}

void Network::forward(const Batch& batch, const Step& step) { forward(TransposedBatch{batch}, step); }

void Network::forward(const TransposedBatch& batch, const Step& step) {
  run(forward_, batch, step);
  trained_last_ = step.training;
}

void Network::backward() {
  detail::require(trained_last_ && !loss_.values.empty(),
                  "backward needs a loss, and a training forward before it");
  const Variable& losses = scope_[loss_.values];
  detail::with_batch_size(losses.size(), [&] {
    for (const std::string& name : of_batch_) read_ahead(scope_[name]);
    Variable& seed = scope_[gradient_name(loss_.values)];
    seed.resize(losses.shape());
    seed.fill(1);
    backward_.run(scope_, {.training = true});
  });
}

Tensor Network::predict(const Batch& batch, const std::string& variable) {
  run(forward_.leading_to(variable), {batch}, {});
  return scope_[variable].read();
}

}  // namespace millstream
