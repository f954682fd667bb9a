#include "millstream/pipeline/detail/slab.hpp"

#include <algorithm>
#include <utility>

#include "batch/column_arrays.hpp"
#include "millstream/pipeline/detail/gpu.hpp"

namespace millstream::detail {

std::shared_ptr<std::byte> batch_memory(std::size_t rows, std::size_t bytes, const Context& context) {
  std::shared_ptr<std::byte> memory;
  with_batch_size(rows, [&] { memory = context.buffers->acquire(bytes, context.memory->lane_share()); });
  return memory;
}

Slab::Slab(std::size_t rows, std::span<const std::size_t> sizes, const Context& context) {
  std::size_t total = 0;
  starts_.reserve(sizes.size());
  for (const std::size_t size : sizes) starts_.push_back(std::exchange(total, total + padded(size)));
  memory_ = batch_memory(rows, total, context);
}

Tensor Slab::tensor(std::size_t array, DType dtype, Shape shape) const {
  return {{memory_, place(array)}, dtype, std::move(shape)};
}

Column Slab::dense(std::size_t array, std::string name, DType dtype, std::size_t rows,
                   const Shape& shape) const {
  Shape whole(shape.size() + 1, static_cast<std::int64_t>(rows));
  std::ranges::copy(shape, whole.begin() + 1);
  return {
      tensor(array, dtype, std::move(whole)), std::move(name), Layout::dense, unused(), unused(), unused()};
}

}  // namespace millstream::detail
