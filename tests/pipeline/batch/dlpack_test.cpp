#include <dlpack/dlpack.h>

#include <cstring>

#include "pipeline/gpu/test_gpu.hpp"
#include "support/records.hpp"
#include "support/support.hpp"

namespace {

struct ReturnLoan {
  void operator()(DLManagedTensor* loan) const { loan->deleter(loan); }
};
using Loan = std::unique_ptr<DLManagedTensor, ReturnLoan>;

std::string_view bytes_in(const DLTensor& tensor) {
  const std::size_t count = ms::size_of(ms::Shape(tensor.shape, tensor.shape + tensor.ndim));
  return {static_cast<const char*>(tensor.data) + tensor.byte_offset, count * tensor.dtype.bits / 8};
}

TEST(Dlpack, DescribesEveryTypeAndShape) {
  for (const auto& [dtype, code, bits] : {std::tuple<ms::DType, int, int>{ms::DType::uint8, kDLUInt, 8},
                                          {ms::DType::int32, kDLInt, 32},
                                          {ms::DType::int64, kDLInt, 64},
                                          {ms::DType::float32, kDLFloat, 32},
                                          {ms::DType::float64, kDLFloat, 64},
                                          {ms::DType::boolean, 6, 8},
                                          {ms::DType::int8, kDLInt, 8},
                                          {ms::DType::int16, kDLInt, 16},
                                          {ms::DType::uint16, kDLUInt, 16},
                                          {ms::DType::uint32, kDLUInt, 32},
                                          {ms::DType::float16, kDLFloat, 16},
                                          {ms::DType::bfloat16, kDLBfloat, 16}}) {
    const ms::Tensor tensor(std::make_shared<std::array<double, 24>>(), dtype, {2, 3, 4});
    const Loan loan(ms::to_dlpack(tensor));
    const DLTensor& lent = loan->dl_tensor;
    EXPECT_EQ(lent.data, tensor.data());
    EXPECT_EQ(lent.device.device_type, kDLCPU);
    EXPECT_THAT(lent.dtype, testing::FieldsAre(code, bits, 1));
    EXPECT_EQ(ms::Shape(lent.shape, lent.shape + lent.ndim), tensor.shape());
    EXPECT_EQ(ms::Shape(lent.strides, lent.strides + lent.ndim), ms::Shape({12, 4, 1}));
  }
  EXPECT_EQ(Loan(ms::to_dlpack(ms::Tensor::from<float>({1}, {})))->dl_tensor.ndim, 0);
  EXPECT_THAT(Loan(ms::to_dlpack({nullptr, ms::DType::uint8, {0}, ms::Device::cuda(3)}))->dl_tensor.device,
              testing::FieldsAre(kDLCUDA, 3));
}

TEST(Dlpack, OwnsTheMemoryUntilItsDeleterRuns) {
  auto memory = std::make_shared<std::int32_t>(7);
  const std::weak_ptr<std::int32_t> watch = memory;
  Loan loan(ms::to_dlpack({std::move(memory), ms::DType::int32, {1}}));
  EXPECT_FALSE(watch.expired());
  loan.reset();
  EXPECT_TRUE(watch.expired());
}

/// A member of a DLManagedTensorVersioned, by the offset that DLPack 1.0 gives it on a 64-bit machine.
template <class T>
T member_at(const DLManagedTensorVersioned* managed, std::size_t offset) {
  T member;
  std::memcpy(static_cast<void*>(&member), reinterpret_cast<const char*>(managed) + offset, sizeof member);
  return member;
}

TEST(Dlpack, VersionedHasTheSpecifiedLayoutAndOwnsTheMemory) {
  for (const bool read_only : {true, false}) {
    auto memory = std::make_shared<std::array<std::int16_t, 6>>();
    const std::weak_ptr<void> watch = memory;
    const void* address = memory.get();
    DLManagedTensorVersioned* managed =
        ms::to_dlpack_versioned({std::move(memory), ms::DType::int16, {2, 3}}, {.read_only = read_only});
    EXPECT_EQ(member_at<std::uint32_t>(managed, 0), 1);
    EXPECT_EQ(member_at<std::uint32_t>(managed, 4), 0);
    EXPECT_EQ(member_at<std::uint64_t>(managed, 24), read_only ? 1 : 0);
    const auto lent = member_at<DLTensor>(managed, 32);
    EXPECT_EQ(lent.data, address);
    EXPECT_THAT(lent.dtype, testing::FieldsAre(kDLInt, 16, 1));
    EXPECT_EQ(ms::Shape(lent.shape, lent.shape + lent.ndim), ms::Shape({2, 3}));
    EXPECT_EQ(ms::Shape(lent.strides, lent.strides + lent.ndim), ms::Shape({3, 1}));
    EXPECT_FALSE(watch.expired());
    member_at<void (*)(DLManagedTensorVersioned*)>(managed, 16)(managed);
    EXPECT_TRUE(watch.expired());
  }
}

TEST(Dlpack, EveryArrayOfEveryLayoutOutlivesBatchAndRun) {
  const auto gpu = std::make_shared<TestGpu>(TestGpu::Options{});
  for (const DLDeviceType device : {kDLCPU, kDLCUDA}) {
    std::vector<std::pair<Loan, std::string>> kept;
    {
      const auto batches =
          device == kDLCPU ? random_batches(40) | ms::prefetch()
                           : ms::detail::prefetch_to(random_batches(40), gpu, {.stream = gpu->consumer()});
      // Only some are kept, so that the memory of the others is reused meanwhile.
      for (int index = 0; const ms::Batch& batch : batches.open()) {
        if (index++ % 8 != 0) continue;
        for (const ms::Column& column : batch.columns()) {
          gpu->consumer()->queue([] {}).wait();
          for (const ms::Tensor& array : {static_cast<const ms::Tensor&>(column), column.offsets,
                                          column.inner_offsets, column.indices}) {
            kept.emplace_back(ms::to_dlpack(array),
                              std::string_view(static_cast<const char*>(array.data()), array.bytes()));
          }
        }
      }
    }
    ASSERT_EQ(kept.size(), 5 * 4 * 4);
    for (const auto& [loan, bytes] : kept) {
      EXPECT_EQ(loan->dl_tensor.device.device_type, device);
      EXPECT_EQ(bytes_in(loan->dl_tensor), bytes);
    }
  }
}

}  // namespace
