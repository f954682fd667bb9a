#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "millstream/pipeline/device.hpp"
#include "millstream/pipeline/dtype.hpp"

namespace millstream {

/// The extents of a tensor, with the outermost dimension first.
using Shape = std::vector<std::int64_t>;

/// The number of elements in a tensor of this shape.
std::int64_t size_of(const Shape& shape);
/// The shape as text, such as `[64, 46, 173, 1]`.
std::string to_string(const Shape& shape);

/// A read-only, contiguous, row-major array on the CPU or a GPU. Copies share the ownership of the memory, so
/// they are cheap.
///
///     for (std::uint8_t pixel : batch["image"].values<std::uint8_t>()) sum += pixel;
class Tensor {
 public:
  /// Makes an empty uint8 tensor, of the shape `[0]`.
  Tensor() = default;
  /// Wraps existing memory, which must hold enough elements for `shape`, without a copy. `data` may be an
  /// aliasing pointer into a larger buffer. The tensor then keeps the whole buffer alive, but counts against
  /// the memory limit only for its own part.
  Tensor(std::shared_ptr<const void> data, DType dtype, Shape shape, Device device = Device::cpu());

  /// Makes a tensor that owns `values`. Throws `std::invalid_argument` unless they fill `shape` exactly.
  template <Element E>
  static Tensor from(std::vector<E> values, Shape shape) {
    if constexpr (std::same_as<E, bool>) {  // Its vector holds bits.
      Tensor tensor = from(std::vector<std::uint8_t>(values.begin(), values.end()), std::move(shape));
      tensor.dtype_ = DType::boolean;
      return tensor;
    } else {
      const auto owner = std::make_shared<const std::vector<E>>(std::move(values));
      Tensor tensor({owner, owner->data()}, dtype_of<E>(), std::move(shape));
      tensor.expect_size(owner->size());
      return tensor;
    }
  }

  /// The address of the first element. For a tensor on a GPU, it is a device pointer.
  const void* data() const { return data_.get(); }
  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  /// The step along each dimension, in elements and not in bytes.
  Shape strides() const;
  Device device() const { return device_; }
  /// The number of elements.
  std::size_t size() const { return static_cast<std::size_t>(size_of(shape_)); }
  std::size_t bytes() const { return size() * size_of(dtype_); }

  /// All the elements, in row-major order. Throws `std::invalid_argument` if they are not of type `E`, or not
  /// on the CPU.
  template <Element E>
  std::span<const E> values() const {
    expect_readable(dtype_of<E>());
    return {static_cast<const E*>(data()), size()};
  }

  /// The shared pointer that keeps the tensor's memory alive.
  friend const std::shared_ptr<const void>& owner_of(const Tensor& tensor) { return tensor.data_; }

 private:
  void expect_readable(DType dtype) const;
  void expect_size(std::size_t count) const;

  std::shared_ptr<const void> data_;
  DType dtype_ = DType::uint8;
  Shape shape_ = {0};
  Device device_;
};

}  // namespace millstream
