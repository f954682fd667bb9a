#pragma once

#include <memory>

#include "cpu/backend.hpp"

namespace kernels = millstream::kernels;
using kernels::Index;
using kernels::Matrix;
using kernels::Product;
using millstream::detail::Backend;
using millstream::detail::Convolution;

/// A backend that passes every call on to another. A contestant overrides the calls that its library can do.
class Relay : public Backend {
 public:
  explicit Relay(std::shared_ptr<Backend> next = millstream::detail::make_cpu_backend(1))
      : next_(std::move(next)) {}

  millstream::Device device() const override { return next_->device(); }
  std::string describe() const override { return next_->describe(); }
  std::shared_ptr<void> allocate(std::size_t bytes) override { return next_->allocate(bytes); }
  void copy(void* to, const void* from, std::size_t bytes) override { next_->copy(to, from, bytes); }
  void upload(void* to, const void* from, std::size_t bytes) override { next_->upload(to, from, bytes); }
  void download(void* to, const void* from, std::size_t bytes) override { next_->download(to, from, bytes); }

  void launch(const kernels::Kernel& kernel, Index rows, Index width) override {
    ++relayed;
    next_->launch(kernel, rows, width);
  }
  void multiply(const Matrix& a, const Matrix& b, const Product& out) override {
    ++relayed;
    next_->multiply(a, b, out);
  }
  void convolve(const Convolution& shape, const float* x, const float* filter, const float* bias,
                float* y) override {
    ++relayed;
    next_->convolve(shape, x, filter, bias, y);
  }
  void convolve_input_gradient(const Convolution& shape, const float* dy, const float* filter,
                               float* dx) override {
    ++relayed;
    next_->convolve_input_gradient(shape, dy, filter, dx);
  }
  void convolve_filter_gradient(const Convolution& shape, const float* x, const float* dy,
                                float* dfilter) override {
    ++relayed;
    next_->convolve_filter_gradient(shape, x, dy, dfilter);
  }

  Index relayed = 0;  ///< The calls for arithmetic that have been passed on.

 private:
  std::shared_ptr<Backend> next_;
};

std::shared_ptr<Relay> with_eigen();
std::shared_ptr<Relay> with_onednn();
