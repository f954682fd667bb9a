#include "backend.hpp"

#include <cstring>

#include "buffer.hpp"
#include "convolution.hpp"
#include "kernels/threads.hpp"
#include "matrix_product.hpp"
#include "millstream/pipeline/detail/cores.hpp"
#include "sparse_product.hpp"
#include "workers.hpp"

namespace millstream::detail {
namespace {

/// The kernel comes by value, so the compiler knows that no store changes its fields. Profiles
/// list it by its name, since this is not inlined.
template <class Kernel>
[[gnu::flatten, gnu::noinline]] void run_rows(const Kernel kernel, Index begin, Index end, Index width) {
  if constexpr (!kernels::takes_lanes<Kernel>) {
    for (Index row = begin; row < end; ++row) kernel(row);
  } else if (width == 1) {  // Scores are a single column, which should not pay for setting up a loop.
    for (Index row = begin; row < end; ++row) kernel(row, kernels::Lanes{1});
  } else {
    for (Index row = begin; row < end; ++row) kernel(row, kernels::Lanes{width});
  }
}

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(int threads) : workers_(usable_threads(threads)) {}

  Device device() const override { return Device::cpu(); }
  std::string describe() const override { return "built-in kernels"; }

  std::shared_ptr<void> allocate(std::size_t bytes) override { return allocate_aligned(bytes); }

  void copy(void* to, const void* from, std::size_t bytes) override {
    if (bytes > 0) std::memcpy(to, from, bytes);
  }

  void upload(void* to, const void* from, std::size_t bytes) override { copy(to, from, bytes); }
  void download(void* to, const void* from, std::size_t bytes) override { copy(to, from, bytes); }

  void launch(const kernels::Kernel& kernel, Index rows, Index width) override {
    const kernels::SparseProduct* sparse = std::get_if<kernels::LongSparseProduct>(&kernel);
    if (sparse == nullptr) sparse = std::get_if<kernels::SparseProduct>(&kernel);
    if (sparse != nullptr && has_whole_strips(width))
      return sparse_product(workers_, parts_, *sparse, rows, width);

    const Index depth = std::visit([]<class K>(const K&) { return kernels::depth_of<K>(); }, kernel);
    workers_.for_ranges(rows, width * depth, [&](Index begin, Index end) {
      std::visit([&](const auto& chosen) { run_rows(chosen, begin, end, width); }, kernel);
    });
  }

  void multiply(const Matrix& a, const Matrix& b, const Product& out) override {
    matrix_product(workers_, parts_, a, b, out);
  }

  void convolve(const Convolution& shape, const float* x, const float* filter, const float* bias,
                float* y) override {
    convolver_.forward(shape, x, filter, bias, y);
  }

  void convolve_input_gradient(const Convolution& shape, const float* dy, const float* filter,
                               float* dx) override {
    convolver_.input_gradient(shape, dy, filter, dx);
  }

  void convolve_filter_gradient(const Convolution& shape, const float* x, const float* dy,
                                float* dfilter) override {
    convolver_.filter_gradient(shape, x, dy, dfilter);
  }

 private:
  Workers workers_;
  Buffer parts_;
  Convolver convolver_{workers_};
};

}  // namespace

std::shared_ptr<Backend> make_cpu_backend(int threads) { return std::make_shared<CpuBackend>(threads); }

}  // namespace millstream::detail
