#include "millstream/pipeline/tensor.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "millstream/pipeline/error.hpp"

namespace millstream {

std::int64_t size_of(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
}

std::string to_string(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ", ")); }

Tensor::Tensor(std::shared_ptr<const void> data, DType dtype, Shape shape, Device device)
    : data_(std::move(data)), dtype_(dtype), shape_(std::move(shape)), device_(device) {
  detail::require(std::ranges::all_of(shape_, [](std::int64_t extent) { return extent >= 0; }),
                  "a tensor's shape must not be negative");
}

Shape Tensor::strides() const {
  Shape strides(shape_.size());
  std::exclusive_scan(shape_.rbegin(), shape_.rend(), strides.rbegin(), std::int64_t{1}, std::multiplies());
  return strides;
}

void Tensor::expect_readable(DType dtype) const {
  detail::require(device_ == Device::cpu(), "the tensor is on a GPU; Batch::host has its values on the CPU");
  if (dtype == dtype_) return;
  throw std::invalid_argument(
      fmt::format("the tensor holds {}, not {}", to_string(dtype_), to_string(dtype)));
}

void Tensor::expect_size(std::size_t count) const {
  if (count == size()) return;
  throw std::invalid_argument(fmt::format("{} values do not make a tensor of {}", count, to_string(shape_)));
}

}  // namespace millstream
