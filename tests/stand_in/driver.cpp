// The calls of NVIDIA's libcuda.so.1 that the driver module makes. STAND_IN_DRIVER in the environment is
// the number of an error for cuInit to give.

#include <bit>
#include <cstdlib>
#include <cstring>
#include <string>

#include "device.hpp"

struct CUevent_st {
  stand_in::Mark mark;
};

namespace {

thread_local int contexts_entered = 0;

CUresult in_context() { return contexts_entered > 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT; }

template <class T, class Value>
CUresult give(T* out, Value value) {
  *out = value;
  return CUDA_SUCCESS;
}

template <class Address>
CUresult give_memory(Address* out, std::size_t bytes, bool on_device) {
  if (bytes == 0) return CUDA_ERROR_INVALID_VALUE;
  void* memory = stand_in::allocate(bytes, on_device);
  *out = std::bit_cast<Address>(memory);
  return memory == nullptr ? CUDA_ERROR_OUT_OF_MEMORY : in_context();
}

}  // namespace

bool stand_in::is_current() { return contexts_entered > 0; }

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
CUresult cuInit(unsigned) {
  const char* error = secure_getenv("STAND_IN_DRIVER");
  return error != nullptr ? static_cast<CUresult>(std::stoi(error)) : CUDA_SUCCESS;
}
CUresult cuGetErrorString(CUresult, const char** text) { return give(text, "the stand-in refused"); }
CUresult cuDriverGetVersion(int* version) { return give(version, 13010); }
CUresult cuDeviceGetCount(int* count) { return give(count, 2); }
CUresult cuDeviceGet(CUdevice* device, int index) { return give(device, index); }
CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice) { return give(bytes, 1U << 30U); }
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute, CUdevice) { return give(value, 9); }
CUresult cuDeviceGetName(char* name, int size, CUdevice) {
  std::strncpy(name, "Stand-in", size);
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice) {
  return give(context, std::bit_cast<CUcontext>(context));
}
CUresult cuCtxPushCurrent(CUcontext) { return give(&contexts_entered, contexts_entered + 1); }
CUresult cuCtxPopCurrent(CUcontext*) { return give(&contexts_entered, contexts_entered - 1); }
CUresult cuCtxSynchronize() {
  stand_in::wait_for_all();
  return in_context();
}

CUresult cuMemHostAlloc(void** memory, std::size_t bytes, unsigned) {
  return give_memory(memory, bytes, false);
}
CUresult cuMemAlloc(CUdeviceptr* address, std::size_t bytes) { return give_memory(address, bytes, true); }
CUresult cuMemFreeHost(void* memory) {
  stand_in::release(memory, false);
  return in_context();
}
CUresult cuMemFree(CUdeviceptr address) {
  stand_in::release(std::bit_cast<void*>(address), true);
  return in_context();
}

/// A copy to or from pageable memory may wait, but need not. So here none does.
CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  const auto copy = [=] { std::memcpy(std::bit_cast<void*>(to), std::bit_cast<const void*>(from), bytes); };
  if (stream == nullptr) {
    stand_in::launch(copy);
  } else {
    stand_in::queue(stream, copy);
  }
  return in_context();
}

CUresult cuStreamCreate(CUstream* stream, unsigned) {
  *stream = stand_in::new_stream();
  return in_context();
}
CUresult cuStreamDestroy(CUstream) { return in_context(); }
CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned) {
  stand_in::queue(stream, [mark = event->mark] { stand_in::reach(mark); });
  return in_context();
}

CUresult cuEventCreate(CUevent* event, unsigned) {
  *event = new CUevent_st;
  return in_context();
}
CUresult cuEventDestroy(CUevent event) {
  delete event;
  return in_context();
}
CUresult cuEventRecord(CUevent event, CUstream stream) {
  event->mark = stand_in::mark(stream);
  return in_context();
}
CUresult cuEventSynchronize(CUevent event) {
  stand_in::wait_for(event->mark);
  return in_context();
}
#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float* milliseconds, CUevent from, CUevent to) {
  if (from->mark.stream == nullptr || to->mark.stream == nullptr) return CUDA_ERROR_INVALID_HANDLE;
  if (!stand_in::is_reached(from->mark) || !stand_in::is_reached(to->mark)) return CUDA_ERROR_NOT_READY;
  *milliseconds = 0;
  return in_context();
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
