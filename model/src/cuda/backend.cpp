#include <dlfcn.h>

#include <algorithm>
#include <utility>

#include "convolution.hpp"
#include "download.hpp"
#include "gemm.hpp"
#include "module.hpp"
#include "runtime.hpp"
#include "staging.hpp"

namespace millstream::detail {
namespace {

/// Says what is missing, where cuDNN would give a bare status or, if it lacks a part of itself, abort.
RuntimeFacts usable_runtime() {
  RuntimeFacts facts;
  if (const cudaError_t status = start_runtime(facts); status != cudaSuccess) {
    throw Error(fmt::format("CUDA cannot be used: {}", cudaGetErrorString(status)),
                "models need a driver for CUDA 13");
  }
  if (facts.capability < least_capability) {
    throw Error(fmt::format("CUDA cannot be used: the GPU's compute capability is {}.{}, and models need 7.5",
                            facts.capability / 10, facts.capability % 10));
  }
  for (const char* part :
       {"libcudnn_graph.so.9", "libcudnn_ops.so.9", "libcudnn_cnn.so.9", "libcudnn_heuristic.so.9",
        "libcudnn_engines_precompiled.so.9", "libcudnn_engines_runtime_compiled.so.9"}) {
    if (dlopen(part, RTLD_LAZY) == nullptr) {
      throw Error(fmt::format("CUDA cannot be used: {} cannot be loaded", part),
                  "install the whole of cuDNN 9");
    }
  }
  return facts;
}

/// Queues everything on the default stream, which is where `prefetch` delivers unless told otherwise.
class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(std::shared_ptr<Gpu> gpu) : gpu_(std::move(gpu)), convolver_(*gpu_), staging_(*gpu_) {
    cublasHandle_t handle = nullptr;
    check(cublasCreate(&handle), "cublasCreate");  // Its default math type does not use TF32.
    blas_.reset(handle);
  }

  Device device() const override { return gpu_->device(); }

  std::string describe() const override {
    int blas = 0;
    check(cublasGetVersion(blas_.get(), &blas), "cublasGetVersion");
    const auto dotted = [](std::size_t version) {
      return fmt::format("{}.{}", version / 10000, version / 100 % 100);
    };
    return fmt::format("CUDA {}.{}, cuBLAS {}, cuDNN {}", runtime_.version / 1000,
                       runtime_.version % 1000 / 10, dotted(blas), dotted(cudnnGetVersion()));
  }

  std::shared_ptr<void> allocate(std::size_t bytes) override { return gpu_->allocate(bytes); }
  void copy(void* to, const void* from, std::size_t bytes) override { gpu_->copy(to, from, bytes, nullptr); }
  void upload(void* to, const void* from, std::size_t bytes) override { staging_.upload(to, from, bytes); }
  void download(void* to, const void* from, std::size_t bytes) override {
    gpu_->with_context([&] { check(download_from_gpu(to, from, bytes), "cudaMemcpy"); });
  }
  std::shared_ptr<Download> make_download() override { return std::make_shared<PinnedDownload>(gpu_); }

  void launch(const kernels::Kernel& kernel, Index rows, Index width) override {
    gpu_->with_context([&] { check(launch_on_gpu(kernel, rows, width), "cudaLaunchKernel"); });
  }

  void multiply(const Matrix& a, const Matrix& b, const Product& out) override {
    const Gemm gemm(a, b, out);
    const auto operation = [](const Gemm::Operand& operand) {
      return operand.transpose ? CUBLAS_OP_T : CUBLAS_OP_N;
    };
    const float alpha = 1;
    gpu_->with_context([&] {
      check(cublasSgemm_64(blas_.get(), operation(gemm.a), operation(gemm.b), gemm.m, gemm.n, gemm.k, &alpha,
                           gemm.a.data, gemm.a.leading, gemm.b.data, gemm.b.leading, &gemm.beta, gemm.c,
                           gemm.c_leading),
            "cublasSgemm");
    });
  }

  void recur(std::span<const Link> links) override {
    Index tiles = 0;
    for (const Link& link : links) tiles = std::max(tiles, kernels::LinkTiles(link).count());
    // A link of many tiles is worth its two launches, and cuBLAS makes large products faster.
    constexpr Index most_tiles_a_block = 4;
    if (tiles == 0 || tiles > most_tiles_a_block * runtime_.recurrence_blocks) return Backend::recur(links);
    void* on_gpu = links_.reserve(*gpu_, links.size_bytes());
    upload(on_gpu, links.data(), links.size_bytes());
    gpu_->with_context([&] {
      check(launch_recurrence(static_cast<const Link*>(on_gpu), std::ssize(links),
                              std::min(tiles, runtime_.recurrence_blocks)),
            "cudaLaunchCooperativeKernel");
    });
  }

  void convolve(const Convolution& shape, const float* x, const float* filter, const float* bias,
                float* y) override {
    gpu_->with_context([&] { convolver_.forward(shape, x, filter, y); });
    launch(kernels::AddToRows{y, bias, y}, shape.batch * shape.height * shape.width, shape.filters);
  }

  void convolve_input_gradient(const Convolution& shape, const float* dy, const float* filter,
                               float* dx) override {
    gpu_->with_context([&] { convolver_.input_gradient(shape, dy, filter, dx); });
  }

  void convolve_filter_gradient(const Convolution& shape, const float* x, const float* dy,
                                float* dfilter) override {
    gpu_->with_context([&] { convolver_.filter_gradient(shape, x, dy, dfilter); });
  }

 private:
  std::shared_ptr<Gpu> gpu_;
  RuntimeFacts runtime_ = usable_runtime();
  CudnnConvolver convolver_;
  Staging staging_;
  Scratch links_;
  std::unique_ptr<cublasContext, decltype(&cublasDestroy)> blas_{nullptr, cublasDestroy};
};

}  // namespace
}  // namespace millstream::detail

void millstream_make_backend(const std::shared_ptr<millstream::detail::Gpu>& gpu,
                             std::shared_ptr<millstream::detail::Backend>& backend) {
  namespace ms = millstream;
  // The libraries' handles belong to the GPU that is current when they are made, and when they are freed.
  const auto destroy = [gpu](ms::detail::Backend* made) {
    try {
      gpu->with_context([&made] { delete std::exchange(made, nullptr); });
    } catch (const ms::Error&) {
      delete made;  // The driver has shut down.
    }
  };
  gpu->with_context([&] { backend = {new ms::detail::CudaBackend(gpu), destroy}; });
}
