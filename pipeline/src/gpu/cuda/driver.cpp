// A Gpu on CUDA's driver interface. Unlike the runtime's cudaSetDevice, that can enter a GPU and then leave
// the calling thread exactly as it was. It uses the primary context, so its memory and streams are also
// the runtime's.

#include <cuda.h>
#include <fmt/format.h>

#include <array>
#include <bit>

#include "gpu/cuda/module.hpp"
#include "millstream/pipeline/detail/gpu_presence.hpp"

// The header would call for a later version of this, which only drivers since CUDA 12.8 have.
#undef cuEventElapsedTime
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end);

namespace millstream::detail {
namespace {

std::string describe(CUresult status) {
  const char* text = nullptr;
  cuGetErrorString(status, &text);
  return fmt::format("{} (CUDA error {})", text != nullptr ? text : "unknown error",
                     static_cast<int>(status));
}

void check(CUresult status, const char* call) {
  if (status == CUDA_ERROR_OUT_OF_MEMORY) throw OutOfGpuMemory();
  if (status != CUDA_SUCCESS) throw Error(fmt::format("{}: {}", call, describe(status)));
}

[[noreturn]] void throw_unusable(CUresult status) {
  const std::string cause = "CUDA cannot be used: " + describe(status);
  switch (status) {
    case CUDA_ERROR_NO_DEVICE:
      throw Error(cause, "load NVIDIA's kernel driver, or ask the scheduler or the container for a GPU");
    case CUDA_ERROR_STUB_LIBRARY:
      throw Error(cause, "install NVIDIA's driver, and take the toolkit's stubs out of LD_LIBRARY_PATH");
    case CUDA_ERROR_SYSTEM_DRIVER_MISMATCH:
    case CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE:
      throw BrokenDriver(cause,
                         "libcuda must have the version of the kernel's driver: restart the machine after an "
                         "upgrade, or take another libcuda out of LD_LIBRARY_PATH");
    case CUDA_ERROR_SYSTEM_NOT_READY:
      throw BrokenDriver(cause, "a machine with NVSwitch needs the service nvidia-fabricmanager");
    default:
      throw BrokenDriver(cause,
                         "nvidia-smi must list the GPU; if it does not, install NVIDIA's driver again");
  }
}

class Entered {
 public:
  explicit Entered(CUcontext context) { check(cuCtxPushCurrent(context), "cuCtxPushCurrent"); }
  Entered(const Entered&) = delete;
  Entered& operator=(const Entered&) = delete;
  ~Entered() {
    CUcontext left = nullptr;
    cuCtxPopCurrent(&left);
  }
};

CUdeviceptr address_of(const void* memory) { return std::bit_cast<CUdeviceptr>(memory); }

class CudaGpu final : public Gpu {
 public:
  explicit CudaGpu(int index) : index_(index) {
    check(cuDeviceGet(&handle_, index), "cuDeviceGet");
    // Kept until the process ends, as the runtime keeps it.
    check(cuDevicePrimaryCtxRetain(&context_, handle_), "cuDevicePrimaryCtxRetain");
  }

  Device device() const override { return Device::cuda(index_); }

  std::string describe() const override {
    std::array<char, 256> name{};
    std::size_t bytes = 0;
    int major = 0;
    int minor = 0;
    int driver = 0;
    check(cuDeviceGetName(name.data(), name.size(), handle_), "cuDeviceGetName");
    check(cuDeviceTotalMem(&bytes, handle_), "cuDeviceTotalMem");
    check(cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, handle_),
          "cuDeviceGetAttribute");
    check(cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, handle_),
          "cuDeviceGetAttribute");
    check(cuDriverGetVersion(&driver), "cuDriverGetVersion");
    return fmt::format("{}, sm_{}{}, {} MiB, driver for CUDA {}.{}", name.data(), major, minor, bytes >> 20U,
                       driver / 1000, driver % 1000 / 10);
  }

  std::shared_ptr<std::byte> allocate_pinned(std::size_t bytes) override {
    const Entered entered(context_);
    void* memory = nullptr;
    check(cuMemHostAlloc(&memory, bytes, CU_MEMHOSTALLOC_PORTABLE), "cuMemHostAlloc");
    return own(static_cast<std::byte*>(memory), [](std::byte* pinned) {
      cuCtxSynchronize();
      cuMemFreeHost(pinned);
    });
  }

  std::shared_ptr<std::byte> allocate(std::size_t bytes) override {
    const Entered entered(context_);
    CUdeviceptr address = 0;
    check(cuMemAlloc(&address, bytes), "cuMemAlloc");
    return own(std::bit_cast<std::byte*>(address), [](std::byte* memory) {
      cuCtxSynchronize();
      cuMemFree(address_of(memory));
    });
  }

  std::shared_ptr<CUstream_st> make_stream() override {
    const Entered entered(context_);
    CUstream stream = nullptr;
    check(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), "cuStreamCreate");
    return own(stream, cuStreamDestroy);
  }

  std::shared_ptr<CUevent_st> make_event() override {
    // Blocking, so that a thread that waits for it leaves its core to the decoders.
    return make_event_with(CU_EVENT_DISABLE_TIMING | CU_EVENT_BLOCKING_SYNC);
  }

  std::shared_ptr<CUevent_st> make_timer() override { return make_event_with(CU_EVENT_DEFAULT); }

  void copy(void* to, const void* from, std::size_t bytes, Stream stream) override {
    if (bytes == 0) return;
    const Entered entered(context_);
    // With unified addressing, the driver tells the direction from the addresses.
    check(cuMemcpyAsync(address_of(to), address_of(from), bytes, stream), "cuMemcpyAsync");
  }

  void record(GpuEvent event, Stream stream) override {
    const Entered entered(context_);
    check(cuEventRecord(event, stream), "cuEventRecord");
  }

  void wait(Stream stream, GpuEvent event) override {
    const Entered entered(context_);
    check(cuStreamWaitEvent(stream, event, CU_EVENT_WAIT_DEFAULT), "cuStreamWaitEvent");
  }

  void synchronize(GpuEvent event) override {
    const Entered entered(context_);
    check(cuEventSynchronize(event), "cuEventSynchronize");
  }

  std::optional<double> seconds_between(GpuEvent from, GpuEvent to) override {
    const Entered entered(context_);
    float milliseconds = 0;
    const CUresult status = cuEventElapsedTime(&milliseconds, from, to);
    if (status == CUDA_ERROR_NOT_READY) return std::nullopt;
    check(status, "cuEventElapsedTime");
    return milliseconds / 1e3;
  }

  void with_context(const std::function<void()>& work) override {
    const Entered entered(context_);
    work();
  }

 private:
  std::shared_ptr<CUevent_st> make_event_with(unsigned flags) const {
    const Entered entered(context_);
    CUevent event = nullptr;
    check(cuEventCreate(&event, flags), "cuEventCreate");
    return own(event, cuEventDestroy);
  }

  /// Failures to free go unreported: they mean that the GPU has already failed, or the process is ending.
  template <class T, class Free>
  std::shared_ptr<T> own(T* resource, Free free) const {
    return {resource, [context = context_, free](T* owned) {
              if (cuCtxPushCurrent(context) != CUDA_SUCCESS) return;
              free(owned);
              CUcontext left = nullptr;
              cuCtxPopCurrent(&left);
            }};
  }

  int index_;
  CUdevice handle_ = 0;
  CUcontext context_ = nullptr;
};

}  // namespace
}  // namespace millstream::detail

int millstream_count_gpus() {
  int count = 0;
  CUresult status = cuInit(0);
  if (status == CUDA_SUCCESS) status = cuDeviceGetCount(&count);
  if (status == CUDA_SUCCESS && count == 0) status = CUDA_ERROR_NO_DEVICE;
  if (status != CUDA_SUCCESS) millstream::detail::throw_unusable(status);
  return count;
}

void millstream_open_gpu(int index, std::shared_ptr<millstream::detail::Gpu>& gpu) {
  gpu = std::make_shared<millstream::detail::CudaGpu>(index);
}
