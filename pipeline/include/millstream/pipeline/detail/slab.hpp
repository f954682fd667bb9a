#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "millstream/pipeline/batch.hpp"
#include "millstream/pipeline/detail/context.hpp"

namespace millstream::detail {

/// The memory of a batch of that many rows, from the pool of the stage that makes it.
std::shared_ptr<std::byte> batch_memory(std::size_t rows, std::size_t bytes, const Context& context);

/// The memory of one batch, cut into numbered arrays, for a stage that writes whole columns itself.
class Slab {
 public:
  /// `sizes` are the arrays' bytes.
  Slab(std::size_t rows, std::span<const std::size_t> sizes, const Context& context);

  /// Where to write an array, which starts uninitialised.
  std::byte* place(std::size_t array) const { return memory_.get() + starts_[array]; }

  Tensor tensor(std::size_t array, DType dtype, Shape shape) const;
  /// An array as a dense column of `rows` samples, which each have that shape.
  Column dense(std::size_t array, std::string name, DType dtype, std::size_t rows, const Shape& shape) const;
  /// What a column has for offsets or indices that its layout does not use.
  Tensor unused() const { return tensor(0, DType::int32, {0}); }

 private:
  std::vector<std::size_t> starts_;
  std::shared_ptr<std::byte> memory_;
};

}  // namespace millstream::detail
