#include "replica.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cstring>
#include <utility>

#include "gpu_sums.hpp"
#include "millstream/model/backward.hpp"
#include "millstream/model/operators.hpp"

namespace millstream::detail {
namespace {

std::string bytes_in(Variable& variable) {
  const std::optional<Tensor>& known = known_values(variable);
  const Tensor tensor = known ? *known : variable.read();
  return tensor.bytes() == 0 ? std::string()
                             : std::string(static_cast<const char*>(tensor.data()), tensor.bytes());
}

template <class E>
std::vector<E> elements_in(std::string_view bytes) {
  std::vector<E> elements(bytes.size() / sizeof(E));
  std::ranges::copy(bytes, reinterpret_cast<char*>(elements.data()));
  return elements;
}

std::string joined(const std::vector<std::string>& parts) {
  std::string all;
  for (const std::string& part : parts) all += part;
  return all;
}

std::vector<std::int32_t> places_in(const std::vector<std::int32_t>& sorted, std::vector<std::int32_t> rows) {
  for (std::int32_t& row : rows)
    row = static_cast<std::int32_t>(std::ranges::lower_bound(sorted, row) - sorted.begin());
  return rows;
}

}  // namespace

Replica::Replica(Network& network, const Net& update, Ranks ranks)
    : network_(&network), ranks_(std::move(ranks)), on_gpus_(connect_gpus(ranks_, network.scope().device())) {
  for (const Parameter& parameter : network.parameters()) {
    if (parameter.role == Role::statistic) statistics_.push_back(parameter);
    if (!update.reads(gradient_name(parameter.name))) continue;
    (parameter.rows.empty() ? whole_ : partial_[parameter.rows]).push_back(parameter);
  }
}

void Replica::copy_first(const std::set<std::string>& other) {
  std::set<std::string> names = other;
  for (const Parameter& parameter : network_->parameters()) names.insert(parameter.name);
  std::string layout;
  for (const std::string& name : names) layout += name + to_string(network_->scope()[name].shape());
  if (ranks_.broadcast(layout) != layout)
    throw Error("this rank's network or optimizer is not the same as rank 0's");

  for (const std::string& name : names) {
    Variable& variable = network_->scope()[name];
    const std::string bytes = ranks_.broadcast(ranks_.rank() == 0 ? bytes_in(variable) : "");
    if (ranks_.rank() != 0) variable.assign(Tensor::from(elements_in<float>(bytes), variable.shape()));
  }
}

void Replica::combine(std::uint64_t own, std::uint64_t total) {
  sum_whole_gradients(own > 0);
  for (const auto& [rows, tables] : partial_) merge_rows(rows, tables, own > 0);
  if (!statistics_.empty()) average_statistics(static_cast<float>(own) / static_cast<float>(total));
}

void Replica::sum_whole_gradients(bool has_own) {
  std::vector<std::span<float>> arrays;
  for (const Parameter& parameter : whole_) {
    Variable& gradient = network_->scope()[gradient_name(parameter.name)];
    if (!has_own) gradient.fill(0);
    arrays.emplace_back(gradient.data(), gradient.size());
  }
  if (on_gpus_) return on_gpus_->sum(arrays, std::nullopt);

  // As one message, since each has a latency to pay.
  message_.clear();
  for (const std::span<float> array : arrays) message_.insert(message_.end(), array.begin(), array.end());
  transport_of(ranks_).sum(message_);
  const float* next = message_.data();
  for (const std::span<float> array : arrays)
    std::copy_n(std::exchange(next, next + array.size()), array.size(), array.begin());
}

/// Only the rows that the batch touched travel. The CPUs exchange their numbers, which decide the shapes.
void Replica::merge_rows(const std::string& rows, const std::vector<Parameter>& tables, bool has_own) {
  Variable& listed = network_->scope()[rows];
  const std::string own = has_own ? bytes_in(listed) : "";
  const auto sent = elements_in<std::int32_t>(joined(ranks_.gather(own)));
  std::vector<std::int32_t> touched = sent;
  std::ranges::sort(touched);
  touched.erase(std::ranges::unique(touched).begin(), touched.end());

  if (on_gpus_) {
    sum_rows_on_gpus(tables, places_in(touched, elements_in<std::int32_t>(own)), touched.size());
  } else {
    sum_rows_on_cpus(tables, places_in(touched, sent), touched.size(), has_own);
  }
  const Shape shape{std::ssize(touched)};
  listed.assign(Tensor::from(std::move(touched), shape));
}

/// Each rank spreads its own rows out to their `places` among all `count`, with zeros between.
void Replica::sum_rows_on_gpus(const std::vector<Parameter>& tables, const std::vector<std::int32_t>& places,
                               std::size_t count) {
  Scope& scope = network_->scope();
  const std::string places_name = gradient_name(tables.front().name) + "@PLACES";
  scope.create(places_name).assign(Tensor::from(places, {std::ssize(places)}));
  const auto height = static_cast<std::int64_t>(count);
  std::vector<std::span<float>> arrays;
  for (const Parameter& table : tables) {
    const std::string name = gradient_name(table.name);
    Variable& gradient = scope.create(name);
    if (places.empty()) {
      gradient.resize({height, table.shape[1]});
      gradient.fill(0);
    } else {
      ops::concat({name}, name + "@OWN").run(scope);  // A copy.
      ops::scatter_rows(name + "@OWN", places_name, name, height).run(scope);
    }
    arrays.emplace_back(gradient.data(), gradient.size());
  }
  on_gpus_->sum(arrays, std::nullopt);
}

/// Each rank gets the rows of all, whose `places` these are, and adds them up in the same order.
void Replica::sum_rows_on_cpus(const std::vector<Parameter>& tables, const std::vector<std::int32_t>& places,
                               std::size_t count, bool has_own) {
  for (const Parameter& table : tables) {
    Variable& gradient = network_->scope()[gradient_name(table.name)];
    const std::int64_t width = table.shape[1];
    const auto terms = elements_in<float>(joined(ranks_.gather(has_own ? bytes_in(gradient) : "")));
    std::vector<float> sums(count * width);
    for (std::size_t row = 0; row < places.size(); ++row) {
      Eigen::ArrayXf::Map(&sums[places[row] * width], width) +=
          Eigen::ArrayXf::Map(&terms[row * width], width);
    }
    gradient.assign(Tensor::from(std::move(sums), {static_cast<std::int64_t>(count), width}));
  }
}

void Replica::average_statistics(float weight) {
  if (on_gpus_) {
    std::vector<std::span<float>> arrays;
    for (const Parameter& statistic : statistics_) {
      const Variable& values = network_->scope()[statistic.name];
      arrays.emplace_back(values.data(), values.size());
    }
    return on_gpus_->sum(arrays, weight);
  }

  message_.clear();
  for (const Parameter& statistic : statistics_) {
    const Tensor values = network_->scope()[statistic.name].read();
    std::ranges::copy(values.values<float>(), std::back_inserter(message_));
  }
  Eigen::ArrayXf::Map(message_.data(), std::ssize(message_)) *= weight;
  transport_of(ranks_).sum(message_);
  auto next = message_.begin();
  for (const Parameter& statistic : statistics_) {
    const auto first = std::exchange(next, next + size_of(statistic.shape));
    network_->scope()[statistic.name].assign(Tensor::from(std::vector(first, next), statistic.shape));
  }
}

}  // namespace millstream::detail
