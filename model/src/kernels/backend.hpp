#pragma once

#include <compare>
#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include "kernel.hpp"
#include "millstream/pipeline/device.hpp"
#include "recurrence.hpp"

namespace millstream::detail {

using kernels::Index;
using kernels::Link;
using kernels::Matrix;
using kernels::Product;

/// Images are [batch, height, width, channels], and filters [filters, channels, size, size].
struct Convolution {
  Index batch;
  Index height;
  Index width;
  Index channels;
  Index filters;
  Index size;

  auto operator<=>(const Convolution&) const = default;
};

/// A copy from a device to the CPU, which is queued at one time and waited for at another. It can be reused.
class Download {
 public:
  virtual ~Download() = default;

  virtual void start(const void* from, std::size_t bytes) = 0;
  /// Waits for the copy, but not for the work that was queued after it.
  virtual void finish(void* to) = 0;
};

/// All that operators ask of a device. They are written against this alone, so they run on any device
/// that has one. Calls take effect in order, but may return before they have.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual Device device() const = 0;
  /// The libraries that it uses.
  virtual std::string describe() const = 0;

  virtual std::shared_ptr<void> allocate(std::size_t bytes) = 0;
  /// Within the device.
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
  /// From the CPU's memory, which may be reused as soon as this returns.
  virtual void upload(void* to, const void* from, std::size_t bytes) = 0;
  /// To the CPU's memory. This is the only call that must wait for the device.
  virtual void download(void* to, const void* from, std::size_t bytes) = 0;
  /// Null if the device has no queue of work, so that an early start would gain nothing.
  virtual std::shared_ptr<Download> make_download() { return nullptr; }

  /// Calls `kernel(i)` for each i below `rows`, or `kernel(row, lanes)` with lanes that cover `width`.
  /// For the former, `width` only hints at the work in one call.
  virtual void launch(const kernels::Kernel& kernel, Index rows, Index width = 1) = 0;

  virtual void multiply(const Matrix& a, const Matrix& b, const Product& out) = 0;

  /// Runs the links of a recurrent layer in order.
  virtual void recur(std::span<const Link> links) {
    for (const Link& link : links) {
      if (link.a.rows > 0) multiply(link.a, link.b, link.out);
      std::visit([&](const auto& cell) { launch(cell, link.rows, link.units); }, link.cell);
    }
  }

  virtual void convolve(const Convolution& shape, const float* x, const float* filter, const float* bias,
                        float* y) = 0;
  virtual void convolve_input_gradient(const Convolution& shape, const float* dy, const float* filter,
                                       float* dx) = 0;
  virtual void convolve_filter_gradient(const Convolution& shape, const float* x, const float* dy,
                                        float* dfilter) = 0;
};

}  // namespace millstream::detail
