#include "millstream/pipeline/dlpack.hpp"

#include <dlpack/dlpack.h>

#include <array>

namespace millstream {
namespace {

/// Everything that a DLManagedTensor points at.
struct DlpackLoan {
  Tensor tensor;
  Shape shape;
  Shape strides;
  DLManagedTensor managed{};
};

DLDataType dlpack_type(DType dtype) {
  constexpr std::array codes{kDLUInt, kDLInt, kDLInt, kDLFloat, kDLFloat};
  return {.code = static_cast<std::uint8_t>(codes.at(static_cast<std::size_t>(dtype))),
          .bits = static_cast<std::uint8_t>(8 * size_of(dtype)),
          .lanes = 1};
}

}  // namespace

DLManagedTensor* to_dlpack(const Tensor& tensor) {
  const DLDataType type = dlpack_type(tensor.dtype());
  const Device device = tensor.device();
  auto* loan = new DlpackLoan{tensor, tensor.shape(), tensor.strides()};
  loan->managed = {
      .dl_tensor = {.data = const_cast<void*>(tensor.data()),
                    .device = {device.kind() == Device::Kind::cuda ? kDLCUDA : kDLCPU, device.index()},
                    .ndim = static_cast<int>(loan->shape.size()),
                    .dtype = type,
                    .shape = loan->shape.data(),
                    .strides = loan->strides.data()},
      .manager_ctx = loan,
      .deleter = [](DLManagedTensor* self) { delete static_cast<DlpackLoan*>(self->manager_ctx); }};
  return &loan->managed;
}

}  // namespace millstream
