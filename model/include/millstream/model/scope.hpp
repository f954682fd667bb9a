#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "millstream/pipeline/tensor.hpp"

namespace millstream {
namespace detail {
class Backend;
class Download;
}  // namespace detail

/// A tensor that operators write. Its memory only grows, so a steady run allocates none.
class Variable {
 public:
  explicit Variable(std::shared_ptr<detail::Backend> backend) : backend_(std::move(backend)) {}
  Variable(const Variable&) = delete;
  Variable& operator=(const Variable&) = delete;

  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  std::int64_t size() const { return size_of(shape_); }

  /// The contents are undefined afterwards, unless nothing changed.
  void resize(const Shape& shape, DType dtype = DType::float32);
  /// Sets every element of a float32 variable.
  void fill(float value);
  /// Takes the tensor's type, shape and values. One that is on a GPU must be on this variable's, and ready
  /// for the default stream.
  void assign(const Tensor& tensor);
  /// A copy of the values, on the CPU. It waits for the work that computes them.
  Tensor read() const;

  /// In the device's memory. Throws std::invalid_argument if the elements are not of type E.
  template <Element E = float>
  E* data() const {
    return static_cast<E*>(data(dtype_of<E>()));
  }

  /// For operators: the values on the CPU, if whoever assigned them left a copy. `resize` drops it.
  friend std::optional<Tensor>& known_values(Variable& variable) { return variable.known_; }
  /// For networks: if the variable has been read since the last such call, starts to copy it to the CPU. The
  /// next `read` then does not wait for the work that is queued in between, which must not change the values.
  friend void read_ahead(Variable& variable);

 private:
  void* data(DType expected) const;

  std::shared_ptr<detail::Backend> backend_;
  std::shared_ptr<void> memory_;
  std::size_t capacity_ = 0;
  DType dtype_ = DType::float32;
  Shape shape_ = {0};
  std::optional<Tensor> known_;

  std::shared_ptr<detail::Download> download_;
  mutable bool was_read_ = false;
  mutable bool is_downloading_ = false;
};

struct ScopeOptions {
  Device device;
  int threads = 0;  ///< For the CPU, as in OpenOptions. Results do not depend on it.
};

/// Named variables, and the device that holds and works on them. Use a scope from one thread at a time.
class Scope {
 public:
  explicit Scope(const ScopeOptions& options = {});
  explicit Scope(std::shared_ptr<detail::Backend> backend) : backend_(std::move(backend)) {}

  /// An empty scope on the same device, which looks here for the names that it lacks. This one must
  /// outlive it, and stay where it is.
  Scope child();

  Device device() const;

  /// This scope's own variable of that name, which is made if there is none.
  Variable& create(const std::string& name);
  bool contains(std::string_view name) const;
  /// Throws std::invalid_argument if there is no such variable.
  Variable& operator[](std::string_view name);
  const Variable& operator[](std::string_view name) const;

  friend detail::Backend& backend_of(Scope& scope) { return *scope.backend_; }

 private:
  std::shared_ptr<detail::Backend> backend_;
  std::map<std::string, Variable, std::less<>> variables_;
  Scope* parent_ = nullptr;
};

}  // namespace millstream
