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

using Shape = std::vector<std::int64_t>;

/// The number of elements.
std::int64_t size_of(const Shape& shape);
/// "[64, 46, 173, 1]"
std::string to_string(const Shape& shape);

/// A read-only row-major array. It shares the ownership of its memory, so copies are cheap.
///
///     for (std::uint8_t pixel : batch["image"].values<std::uint8_t>()) sum += pixel;
class Tensor {
 public:
  /// An empty tensor.
  Tensor() = default;
  Tensor(std::shared_ptr<const void> data, DType dtype, Shape shape, Device device = Device::cpu());

  /// Takes over `values`, which must fill `shape`.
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

  const void* data() const { return data_.get(); }
  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  /// In elements.
  Shape strides() const;
  Device device() const { return device_; }
  std::size_t size() const { return static_cast<std::size_t>(size_of(shape_)); }
  std::size_t bytes() const { return size() * size_of(dtype_); }

  /// All elements. Throws std::invalid_argument if they are not of type E, or not on the CPU.
  template <Element E>
  std::span<const E> values() const {
    expect_readable(dtype_of<E>());
    return {static_cast<const E*>(data()), size()};
  }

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
