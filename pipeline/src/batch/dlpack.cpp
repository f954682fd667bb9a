#include "millstream/pipeline/dlpack.hpp"

#include <dlpack/dlpack.h>

#include <array>

namespace millstream {
namespace {

/// What DLPack 1.0 specifies as DLManagedTensorVersioned. Debian 12's header is older, and lacks it.
struct VersionedTensor {
  static constexpr std::uint64_t read_only = 1;

  std::uint32_t major = 1;
  std::uint32_t minor = 0;
  void* manager_ctx = nullptr;
  void (*deleter)(DLManagedTensorVersioned*) = nullptr;
  std::uint64_t flags = 0;
  DLTensor dl_tensor{};
};

DLDataType dlpack_type(DType dtype) {
  constexpr std::uint8_t bool_code = 6;  // Since DLPack 0.8.
  constexpr std::array<std::uint8_t, 12> codes{kDLUInt, kDLInt, kDLInt,  kDLFloat, kDLFloat, bool_code,
                                               kDLInt,  kDLInt, kDLUInt, kDLUInt,  kDLFloat, kDLBfloat};
  return {.code = codes.at(static_cast<std::size_t>(dtype)),
          .bits = static_cast<std::uint8_t>(8 * size_of(dtype)),
          .lanes = 1};
}

/// What another library is handed, and everything that it points at.
template <class Managed>
struct DlpackLoan {
  Tensor tensor;
  Shape shape;
  Shape strides;
  Managed managed{};
};

template <class Managed>
Managed* lend(const Tensor& tensor) {
  const DLDataType type = dlpack_type(tensor.dtype());
  const Device device = tensor.device();
  auto* loan = new DlpackLoan<Managed>{tensor, tensor.shape(), tensor.strides()};
  Managed& managed = loan->managed;
  managed.dl_tensor = {.data = const_cast<void*>(tensor.data()),
                       .device = {device.kind() == Device::Kind::cuda ? kDLCUDA : kDLCPU, device.index()},
                       .ndim = static_cast<int>(loan->shape.size()),
                       .dtype = type,
                       .shape = loan->shape.data(),
                       .strides = loan->strides.data()};
  managed.manager_ctx = loan;
  managed.deleter = [](auto* self) {
    delete static_cast<DlpackLoan<Managed>*>(reinterpret_cast<Managed*>(self)->manager_ctx);
  };
  return &managed;
}

}  // namespace

DLManagedTensor* to_dlpack(const Tensor& tensor) { return lend<DLManagedTensor>(tensor); }

DLManagedTensorVersioned* to_dlpack_versioned(const Tensor& tensor, const DlpackOptions& options) {
  auto* managed = lend<VersionedTensor>(tensor);
  managed->flags = options.read_only ? VersionedTensor::read_only : 0;
  if (tensor.size() == 0) managed->dl_tensor.data = nullptr;  // As the specification asks.
  return reinterpret_cast<DLManagedTensorVersioned*>(managed);
}

}  // namespace millstream
