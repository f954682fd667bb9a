#include "millstream/model/scope.hpp"

#include <fmt/core.h>

#include <stdexcept>

#include "backend.hpp"

namespace millstream {
namespace {

template <class Variables>
auto& find(Variables& variables, std::string_view name) {
  const auto found = variables.find(name);
  if (found == variables.end()) throw std::invalid_argument(fmt::format("there is no variable '{}'", name));
  return found->second;
}

}  // namespace

void Variable::resize(const Shape& shape, DType dtype) {
  const std::size_t bytes = Tensor(nullptr, dtype, shape).bytes();
  if (bytes > capacity_) {
    memory_ = backend_->allocate(bytes);
    capacity_ = bytes;
  }
  shape_ = shape;
  dtype_ = dtype;
}

void Variable::fill(float value) { backend_->launch(kernels::Fill{data(), value}, size()); }

void Variable::assign(const Tensor& tensor) {
  resize(tensor.shape(), tensor.dtype());
  backend_->copy(memory_.get(), tensor.data(), tensor.bytes());
}

Tensor Variable::read() const {
  const auto copy = std::make_shared<std::vector<std::byte>>(size() * size_of(dtype_));
  backend_->copy(copy->data(), memory_.get(), copy->size());
  return {{copy, copy->data()}, dtype_, shape_};
}

void* Variable::data(DType expected) const {
  if (expected == dtype_) return memory_.get();
  throw std::invalid_argument(
      fmt::format("a variable holds {}, not {}", to_string(dtype_), to_string(expected)));
}

Scope::Scope(const ScopeOptions& options) : backend_(detail::make_cpu_backend(options.threads)) {}

Variable& Scope::create(const std::string& name) {
  return variables_.try_emplace(name, backend_).first->second;
}
bool Scope::contains(std::string_view name) const { return variables_.contains(name); }
Variable& Scope::operator[](std::string_view name) { return find(variables_, name); }
const Variable& Scope::operator[](std::string_view name) const { return find(variables_, name); }

}  // namespace millstream
