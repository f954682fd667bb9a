#include "replica.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cstring>
#include <utility>

#include "millstream/model/backward.hpp"
#include "millstream/pipeline/detail/module.hpp"

namespace millstream::detail {
namespace {

std::string bytes_in(const Variable& variable) {
  const Tensor tensor = variable.read();
  return tensor.bytes() == 0 ? std::string()
                             : std::string(static_cast<const char*>(tensor.data()), tensor.bytes());
}

template <class E>
std::vector<E> elements_in(std::string_view bytes) {
  std::vector<E> elements(bytes.size() / sizeof(E));
  std::ranges::copy(bytes, reinterpret_cast<char*>(elements.data()));
  return elements;
}

}  // namespace

Replica::Replica(Network& network, const Net& update, Ranks ranks)
    : network_(&network), ranks_(std::move(ranks)) {
  for (const Parameter& parameter : network.parameters()) {
    if (parameter.role == Role::statistic) statistics_.push_back(parameter);
    if (!update.reads(gradient_name(parameter.name))) continue;
    (parameter.rows.empty() ? whole_ : partial_[parameter.rows]).push_back(parameter);
  }

  const Device device = network.scope().device();
  if (!ranks_.any(device != Device::cpu())) return;
  if (ranks_.any(device == Device::cpu()))
    throw Error("some ranks have a GPU and some have none", "give every rank a GPU, or use the CPU on all");
  reinterpret_cast<decltype(&millstream_open_nccl)>(module_function(
      "nccl", "millstream_open_nccl", "install NVIDIA's NCCL library",
      {"NCCL", "build where CMake finds CUDA and NCCL"}))(transport_of(ranks_), open_gpu(device), on_gpus_);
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
  if (on_gpus_) return on_gpus_->sum(arrays);

  // As one message, since each has a latency to pay.
  message_.clear();
  for (const std::span<float> array : arrays) message_.insert(message_.end(), array.begin(), array.end());
  transport_of(ranks_).sum(message_);
  const float* next = message_.data();
  for (const std::span<float> array : arrays)
    std::copy_n(std::exchange(next, next + array.size()), array.size(), array.begin());
}

/// Ranks send only the rows that their samples touched, and each adds them up in the same order.
void Replica::merge_rows(const std::string& rows, const std::vector<Parameter>& tables, bool has_own) {
  Scope& scope = network_->scope();
  const auto from_all = [&](const std::string& name) {
    std::string joined;
    for (const std::string& part : ranks_.gather(has_own ? bytes_in(scope[name]) : "")) joined += part;
    return joined;
  };
  const auto sent = elements_in<std::int32_t>(from_all(rows));
  std::vector<std::int32_t> touched = sent;
  std::ranges::sort(touched);
  touched.erase(std::ranges::unique(touched).begin(), touched.end());

  for (const Parameter& table : tables) {
    const std::int64_t width = table.shape[1];
    const auto terms = elements_in<float>(from_all(gradient_name(table.name)));
    std::vector<float> sums(touched.size() * width);
    for (std::size_t row = 0; row < sent.size(); ++row) {
      const auto place = std::ranges::lower_bound(touched, sent[row]) - touched.begin();
      Eigen::ArrayXf::Map(&sums[place * width], width) += Eigen::ArrayXf::Map(&terms[row * width], width);
    }
    scope[gradient_name(table.name)].assign(Tensor::from(std::move(sums), {std::ssize(touched), width}));
  }
  const Shape shape{std::ssize(touched)};
  scope[rows].assign(Tensor::from(std::move(touched), shape));
}

void Replica::average_statistics(float weight) {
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
