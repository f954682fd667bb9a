#include "millstream/model/network.hpp"

#include <fmt/core.h>

#include <set>
#include <stdexcept>
#include <utility>

#include "millstream/model/backward.hpp"
#include "millstream/pipeline/detail/gpu.hpp"
#include "millstream/pipeline/random.hpp"

namespace millstream {
namespace {

/// Kernels use ids as addresses, so none may go unchecked.
void check_ids(const NetworkInput& input, const Batch& batch) {
  const Column& column = batch[input.name];
  for (std::size_t row = 0; row < batch.size(); ++row) {
    for (const std::int32_t id : column.row<std::int32_t>(row)) {
      if (id >= 0 && id < input.ids) continue;
      throw Error(batch.origins()[row], "feed",
                  fmt::format("column '{}' has the id {}, outside 0 to {}", input.name, id, input.ids - 1));
    }
  }
}

Shape with_rows(std::size_t rows, Shape sample) {
  sample.insert(sample.begin(), static_cast<std::int64_t>(rows));
  return sample;
}

void check_column(const NetworkInput& input, const Batch& batch) {
  const Column& column = batch[input.name];
  const bool dense = input.layout == Layout::dense;
  const Shape shape = with_rows(batch.size(), input.shape);
  if (column.layout != input.layout || column.dtype() != input.dtype || (dense && column.shape() != shape)) {
    throw std::invalid_argument(fmt::format(
        "the network takes column '{}' as {} {}, but it is {} {}", input.name, to_string(input.dtype),
        dense ? to_string(shape) : "lists", to_string(column.dtype()), to_string(column.shape())));
  }
  if (input.ids > 0) check_ids(input, batch);
}

}  // namespace

std::string offsets_name(const std::string& input) { return input + ".offsets"; }

Variable& Network::create(const std::string& name) {
  detail::require(loss_.values.empty(), "a network cannot grow once it has its loss");
  if (scope_.contains(name)) throw std::invalid_argument(fmt::format("the network already has a '{}'", name));
  return scope_.create(name);
}

std::string Network::input(NetworkInput input) {
  detail::require(input.layout == Layout::dense || input.layout == Layout::ragged,
                  "a network's input must be dense or ragged");
  // Layers are shaped for a batch of one until a real one is fed.
  create(input.name).resize(with_rows(1, input.shape), input.dtype);
  if (input.layout == Layout::ragged) create(offsets_name(input.name)).resize({2}, DType::int32);
  return inputs_.emplace_back(std::move(input)).name;
}

std::string Network::parameter(Parameter parameter) {
  Random random({seed_, parameters_.size()});
  std::vector<float> values(size_of(parameter.shape));
  for (float& value : values)
    value = static_cast<float>(parameter.mean + parameter.deviation * random.normal());
  create(parameter.name).assign(Tensor::from(std::move(values), parameter.shape));
  return parameters_.emplace_back(std::move(parameter)).name;
}

std::string Network::add(Operator op) {
  for (const Binding& output : op.outputs()) create(output.variable);
  op.infer_shapes(scope_);
  forward_.add(std::move(op));
  return forward_.operators().back().outputs().front().variable;
}

std::string Network::next_layer(const std::string& kind) {
  return fmt::format("__{}_{}__", kind, layer_counts_[kind]++);
}

void Network::set_loss(Loss loss) {
  std::set<std::string> constants;
  for (const NetworkInput& input : inputs_) constants.insert({input.name, offsets_name(input.name)});
  for (const Parameter& parameter : parameters_) {
    if (!parameter.trainable) constants.insert(parameter.name);
  }
  create(gradient_name(loss.values)).resize(scope_[loss.values].shape());
  backward_ = millstream::backward_net(forward_, loss.values, std::move(constants));
  for (const Operator& op : backward_.operators()) op.infer_shapes(scope_);
  loss_ = std::move(loss);
}

void Network::run(const Net& net, const Batch& batch, const Step& step) {
  trained_last_ = false;
  const Batch host = batch.host();
  // A batch that was prefetched for another device or stream is copied again, which is slow but right.
  const Batch& source = batch.device() == scope_.device() && batch.stream() == nullptr ? batch : host;
  detail::with_batch_size(batch.size(), [&] {
    for (const NetworkInput& input : inputs_) {
      if (!net.reads(input.name)) continue;
      check_column(input, host);
      scope_[input.name].assign(source[input.name]);
      if (input.layout == Layout::ragged) scope_[offsets_name(input.name)].assign(source[input.name].offsets);
    }
    net.run(scope_, step);
  });
}

void Network::forward(const Batch& batch, const Step& step) {
  run(forward_, batch, step);
  trained_last_ = step.training;
}

void Network::backward() {
  detail::require(trained_last_ && !loss_.values.empty(),
                  "backward needs a loss, and a training forward before it");
  const Variable& losses = scope_[loss_.values];
  detail::with_batch_size(losses.size(), [&] {
    Variable& seed = scope_[gradient_name(loss_.values)];
    seed.resize(losses.shape());
    seed.fill(1);
    backward_.run(scope_, {.training = true});
  });
}

Tensor Network::predict(const Batch& batch, const std::string& variable) {
  run(forward_.leading_to(variable), batch, {});
  return scope_[variable].read();
}

}  // namespace millstream
