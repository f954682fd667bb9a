#include <fmt/format.h>
#include <nccl.h>

#include <cstring>
#include <exception>

#include "millstream/pipeline/error.hpp"
#include "millstream/trainer/detail/transport.hpp"

namespace millstream::detail {
namespace {

void check(ncclResult_t status, const char* call) {
  if (status == ncclSuccess) return;
  throw Error(fmt::format("{}: {}", call, ncclGetErrorString(status)),
              "each rank needs a GPU of its own, or else use the CPU; with NCCL_DEBUG=WARN in the "
              "environment, NCCL says more");
}

class NcclSums final : public GpuSums {
 public:
  NcclSums(Transport& transport, std::shared_ptr<Gpu> gpu) : gpu_(std::move(gpu)) {
    const Share share = transport.share();
    ncclUniqueId id{};
    if (share.rank == 0) check(ncclGetUniqueId(&id), "ncclGetUniqueId");
    std::string bytes(reinterpret_cast<const char*>(&id), sizeof id);
    transport.broadcast(bytes);
    std::memcpy(&id, bytes.data(), sizeof id);
    // A communicator belongs to the GPU that is current when it is made.
    gpu_->with_context(
        [&] { check(ncclCommInitRank(&ranks_, share.ranks, id, share.rank), "ncclCommInitRank"); });
  }
  NcclSums(const NcclSums&) = delete;
  NcclSums& operator=(const NcclSums&) = delete;

  /// Destroying waits for sums under way, which after an error may never end.
  ~NcclSums() override { std::uncaught_exceptions() > 0 ? ncclCommAbort(ranks_) : ncclCommDestroy(ranks_); }

  void sum(std::span<const std::span<float>> arrays) override {
    gpu_->with_context([&] {
      check(ncclGroupStart(), "ncclGroupStart");
      for (const std::span<float> array : arrays)
        check(ncclAllReduce(array.data(), array.data(), array.size(), ncclFloat32, ncclSum, ranks_, nullptr),
              "ncclAllReduce");
      check(ncclGroupEnd(), "ncclGroupEnd");
    });
  }

 private:
  std::shared_ptr<Gpu> gpu_;
  ncclComm_t ranks_ = nullptr;
};

}  // namespace
}  // namespace millstream::detail

void millstream_open_nccl(millstream::detail::Transport& transport,
                          const std::shared_ptr<millstream::detail::Gpu>& gpu,
                          std::shared_ptr<millstream::detail::GpuSums>& sums) {
  sums = std::make_shared<millstream::detail::NcclSums>(transport, gpu);
}
