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

/// A tensor in a `Scope`, which operators read and write. Its memory only grows, so a steady run allocates
/// none.
class Variable {
 public:
  /// Makes an empty variable on a backend's device. Call `Scope::create` instead.
  explicit Variable(std::shared_ptr<detail::Backend> backend) : backend_(std::move(backend)) {}
  Variable(const Variable&) = delete;
  Variable& operator=(const Variable&) = delete;

  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  /// The number of elements.
  std::int64_t size() const { return size_of(shape_); }

  /// Sets the shape and the element type. The contents are undefined afterwards, unless neither has changed.
  void resize(const Shape& shape, DType dtype = DType::float32);
  /// Sets every element of a float32 variable.
  void fill(float value);
  /// Copies a tensor's element type, shape and values. A tensor on a GPU must be on this variable's GPU, and
  /// ready for the default stream.
  void assign(const Tensor& tensor);
  /// Returns a copy of the values on the CPU, after waiting for the work that computes them.
  Tensor read() const;

  /// The address of the values in the device's memory. Throws std::invalid_argument if the elements are not
  /// of type E.
  template <Element E = float>
  E* data() const {
    return static_cast<E*>(data(dtype_of<E>()));
  }

  /// For operators: a copy of the values on the CPU, if the code that assigned them left one. `resize` drops
  /// the copy.
  friend std::optional<Tensor>& known_values(Variable& variable) { return variable.known_; }
  /// For networks: starts to copy the variable to the CPU, if it has been read since the last `read_ahead`.
  /// The next `read` then does not wait for the work that is queued in between, which must not change the
  /// values.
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

/// Where a network's variables are kept, and where its operators run.
struct ScopeOptions {
  Device device;    ///< By default, the CPU.
  int threads = 0;  ///< Threads for work on the CPU; 0 is one per core. Results do not depend on it.
};

/// A set of named variables, with the device that holds them and computes on them. Use a scope from one
/// thread at a time.
class Scope {
 public:
  /// Makes an empty scope. Throws an Error if the device is a GPU that cannot be used.
  explicit Scope(const ScopeOptions& options = {});
  /// Makes an empty scope that shares an existing backend. Call `child` instead.
  explicit Scope(std::shared_ptr<detail::Backend> backend) : backend_(std::move(backend)) {}

  /// Makes an empty scope on the same device, which looks up in its parent the names that it lacks. The
  /// parent must outlive the child, and must not be moved.
  Scope child();

  Device device() const;

  /// Returns this scope's own variable of that name, and first makes an empty one if there is none. A
  /// parent's variable of the same name is then hidden.
  Variable& create(const std::string& name);
  /// Whether this scope or a parent has a variable of that name.
  bool contains(std::string_view name) const;
  /// Finds a variable in this scope or a parent. Throws std::invalid_argument if there is none.
  Variable& operator[](std::string_view name);
  /// Finds a variable to read, in this scope or a parent. Throws std::invalid_argument if there is none.
  const Variable& operator[](std::string_view name) const;

  /// For operators: the backend that runs kernels on the scope's device.
  friend detail::Backend& backend_of(Scope& scope) { return *scope.backend_; }

 private:
  std::shared_ptr<detail::Backend> backend_;
  std::map<std::string, Variable, std::less<>> variables_;
  Scope* parent_ = nullptr;
};

}  // namespace millstream
