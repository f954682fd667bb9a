#include "millstream/model/scope.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "cpu/backend.hpp"
#include "cuda/module.hpp"
#include "millstream/pipeline/detail/module.hpp"

namespace millstream {
namespace {

template <class Variables>
auto& find(Variables& variables, Scope* parent, std::string_view name) {
  const auto found = variables.find(name);
  if (found == variables.end() && parent == nullptr)
    throw std::invalid_argument(fmt::format("there is no variable '{}'", name));
  return found != variables.end() ? found->second : (*parent)[name];
}

std::shared_ptr<detail::Backend> make_backend(const ScopeOptions& options) {
  if (options.device == Device::cpu()) return detail::make_cpu_backend(options.threads);
  const auto gpu = detail::open_gpu(options.device);
  void* make =
      detail::module_function("cuda_maths", "millstream_make_backend",
                              "install cuBLAS 13 and cuDNN 9, or add their folders to LD_LIBRARY_PATH");
  std::shared_ptr<detail::Backend> backend;
  reinterpret_cast<decltype(&millstream_make_backend)>(make)(gpu, backend);
  return backend;
}

}  // namespace

void Variable::resize(const Shape& shape, DType dtype) {
  const std::size_t bytes = Tensor(nullptr, dtype, shape).bytes();
  if (bytes > capacity_) {
    // Ragged inputs vary from batch to batch, and replacing a GPU's memory waits for the GPU.
    const std::size_t slack =
        capacity_ > 0 ? std::max(bytes / 4, std::min<std::size_t>(bytes, 1U << 16U)) : 0;
    memory_ = backend_->allocate(bytes + slack);
    capacity_ = bytes + slack;
  }
  shape_ = shape;
  dtype_ = dtype;
  known_.reset();
  is_downloading_ = false;
}

void Variable::fill(float value) {
  is_downloading_ = false;
  backend_->launch(kernels::Fill{data(), value}, size());
}

void Variable::assign(const Tensor& tensor) {
  const bool from_cpu = tensor.device() == Device::cpu();
  detail::require(from_cpu || tensor.device() == backend_->device(),
                  "a variable cannot take a tensor from another GPU");
  resize(tensor.shape(), tensor.dtype());
  if (from_cpu) {
    backend_->upload(memory_.get(), tensor.data(), tensor.bytes());
  } else {
    backend_->copy(memory_.get(), tensor.data(), tensor.bytes());
  }
}

Tensor Variable::read() const {
  const auto copy = std::make_shared<std::vector<std::byte>>(size() * size_of(dtype_));
  was_read_ = true;
  if (std::exchange(is_downloading_, false)) {
    download_->finish(copy->data());
  } else {
    backend_->download(copy->data(), memory_.get(), copy->size());
  }
  return {{copy, copy->data()}, dtype_, shape_};
}

void read_ahead(Variable& variable) {
  if (!std::exchange(variable.was_read_, false) || variable.size() == 0) return;
  if (!variable.download_) variable.download_ = variable.backend_->make_download();
  if (!variable.download_) return;
  variable.download_->start(variable.memory_.get(), variable.size() * size_of(variable.dtype_));
  variable.is_downloading_ = true;
}

void* Variable::data(DType expected) const {
  if (expected == dtype_) return memory_.get();
  throw std::invalid_argument(
      fmt::format("a variable holds {}, not {}", to_string(dtype_), to_string(expected)));
}

Scope::Scope(const ScopeOptions& options) : Scope(make_backend(options)) {}

Scope Scope::child() {
  Scope scope(backend_);
  scope.parent_ = this;
  return scope;
}

Device Scope::device() const { return backend_->device(); }

Variable& Scope::create(const std::string& name) {
  return variables_.try_emplace(name, backend_).first->second;
}
bool Scope::contains(std::string_view name) const {
  return variables_.contains(name) || (parent_ != nullptr && parent_->contains(name));
}
Variable& Scope::operator[](std::string_view name) { return find(variables_, parent_, name); }
const Variable& Scope::operator[](std::string_view name) const { return find(variables_, parent_, name); }

}  // namespace millstream
