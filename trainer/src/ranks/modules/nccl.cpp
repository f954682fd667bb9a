#include <fmt/format.h>
#include <nccl.h>

#include <cstring>
#include <exception>
#include <future>
#include <mutex>

#include "millstream/pipeline/error.hpp"
#include "millstream/trainer/detail/transport.hpp"

namespace millstream::detail {
namespace {

void check(ncclResult_t status, const char* call, const char* advice = "") {
  if (status == ncclSuccess) return;
  throw Error(fmt::format("{}: {}", call, ncclGetErrorString(status)),
              fmt::format("{}with NCCL_DEBUG=WARN in the environment, NCCL says more", advice));
}

class NcclSums final : public GpuSums {
 public:
  explicit NcclSums(std::shared_ptr<Gpu> gpu) : gpu_(std::move(gpu)) {}
  NcclSums(const NcclSums&) = delete;
  NcclSums& operator=(const NcclSums&) = delete;

  /// Destroying waits for sums under way, which after an error may never end.
  ~NcclSums() override {
    if (ranks_ != nullptr) std::uncaught_exceptions() > 0 ? ncclCommAbort(ranks_) : ncclCommDestroy(ranks_);
  }

  std::string make_id() override {
    ncclUniqueId id{};
    check(ncclGetUniqueId(&id), "ncclGetUniqueId");
    return {reinterpret_cast<const char*>(&id), sizeof id};
  }

  void connect(const std::string& bytes, Share share) override {
    ncclUniqueId id{};
    std::memcpy(&id, bytes.data(), sizeof id);
    const std::scoped_lock lock(mutex_);
    // A communicator belongs to the GPU that is current when it is made.
    gpu_->with_context([&] {
      check(ncclCommInitRank(&ranks_, share.ranks, id, share.rank), "ncclCommInitRank",
            "each rank needs a GPU of its own, so under Slurm ask for --gpus-per-node and not "
            "--gpus-per-task; ");
    });
  }

  void sum(std::span<const std::span<float>> arrays, std::optional<float> weight) override {
    const std::scoped_lock lock(mutex_);
    gpu_->with_context([&] {
      ncclRedOp_t operation = ncclSum;
      if (weight) {
        check(ncclRedOpCreatePreMulSum(&operation, &*weight, ncclFloat32, ncclScalarHostImmediate, ranks_),
              "ncclRedOpCreatePreMulSum");
      }
      check(ncclGroupStart(), "ncclGroupStart");
      for (const std::span<float> array : arrays) {
        check(
            ncclAllReduce(array.data(), array.data(), array.size(), ncclFloat32, operation, ranks_, nullptr),
            "ncclAllReduce");
      }
      check(ncclGroupEnd(), "ncclGroupEnd");
      if (weight) check(ncclRedOpDestroy(operation, ranks_), "ncclRedOpDestroy");
    });
  }

  bool is_moving() override {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock) return false;
    if (ranks_ == nullptr) return true;
    ncclResult_t status = ncclSuccess;
    check(ncclCommGetAsyncError(ranks_, &status), "ncclCommGetAsyncError");
    check(status, "an exchange between GPUs has failed");

    // A probe's error is dropped: the trainer meets it too, and then saves before it ends the job.
    if (probe_.valid() && probe_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return false;
    // On a thread of its own, since any call of the driver may block while the GPU hangs.
    probe_ = std::async(std::launch::async, [gpu = gpu_] {
      const auto reached = gpu->make_event();
      gpu->record(reached.get(), nullptr);
      gpu->synchronize(reached.get());
    });
    return true;
  }

 private:
  std::shared_ptr<Gpu> gpu_;
  std::mutex mutex_;  // Only one thread at a time may use a communicator.
  ncclComm_t ranks_ = nullptr;
  std::future<void> probe_;
};

}  // namespace
}  // namespace millstream::detail

void millstream_open_nccl(const std::shared_ptr<millstream::detail::Gpu>& gpu,
                          std::shared_ptr<millstream::detail::GpuSums>& sums) {
  sums = std::make_shared<millstream::detail::NcclSums>(gpu);
}
