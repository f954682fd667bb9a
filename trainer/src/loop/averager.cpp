#include "averager.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <limits>
#include <utility>

namespace millstream::detail {
namespace {

std::string sum_name(const std::string& parameter) { return parameter + "@SUM"; }
std::string old_sum_name(const std::string& parameter) { return parameter + "@OLD_SUM"; }

auto as_array(const Tensor& tensor) {
  const auto values = tensor.values<float>();
  return Eigen::ArrayXf::Map(values.data(), std::ssize(values));
}

}  // namespace

Averager::Averager(Network& network, const ModelAverage& options, AverageWindow& window)
    : scope_(&network.scope()), options_(options), window_(&window) {
  window.longest = options.most_updates.value_or(std::numeric_limits<std::int64_t>::max());
  window.shortest = std::min<std::int64_t>(10'000, window.longest);
  require(options.share > 0 && options.share <= 1 && window.longest > 0,
          "the average's share must be over 0 and at most 1, and its window at least one update");

  for (const Parameter& parameter : network.parameters()) {
    if (!parameter.trainable) continue;
    const std::string& name = parameters_.emplace_back(parameter.name);
    const std::string sum = sum_name(name);
    const std::string old_sum = old_sum_name(name);
    for (const std::string& zeros : {sum, old_sum}) ops::fill_zeros_like(name, zeros).run(*scope_);
    accumulate_.add(ops::add({sum, name}, sum));
    roll_over_.add(ops::concat({sum}, old_sum));  // A copy.
    roll_over_.add(ops::fill_zeros_like(name, sum));
  }
}

void Averager::after_update(std::int64_t updates) {
  accumulate_.run(*scope_);
  const auto share = static_cast<std::int64_t>(options_.share * static_cast<double>(updates));
  if (++window_->count < std::max(window_->shortest, std::min(window_->longest, share))) return;
  roll_over_.run(*scope_);
  window_->old_count = std::exchange(window_->count, 0);
}

void Averager::after_pass(std::int64_t updates, std::int64_t updates_in_pass) {
  window_->shortest = std::min(window_->shortest, updates);
  window_->longest = options_.most_updates.value_or(updates_in_pass);
}

std::map<std::string, Tensor> Averager::means() const {
  std::map<std::string, Tensor> means;
  const auto count = static_cast<float>(window_->count + window_->old_count);
  if (count == 0) return means;
  for (const std::string& name : parameters_) {
    const Tensor sum = (*scope_)[sum_name(name)].read();
    const Tensor old_sum = (*scope_)[old_sum_name(name)].read();
    std::vector<float> mean(sum.size());
    Eigen::ArrayXf::Map(mean.data(), std::ssize(mean)) = (as_array(sum) + as_array(old_sum)) / count;
    means[name] = Tensor::from(std::move(mean), sum.shape());
  }
  return means;
}

std::vector<std::string> Averager::variables() const {
  std::vector<std::string> names;
  for (const std::string& name : parameters_)
    names.insert(names.end(), {name, sum_name(name), old_sum_name(name)});
  return names;
}

}  // namespace millstream::detail
