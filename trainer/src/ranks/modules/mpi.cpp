#include <mpi.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <climits>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <optional>
#include <string_view>

#include "abort.hpp"
#include "millstream/pipeline/error.hpp"
#include "millstream/trainer/detail/transport.hpp"
#include "watchdog.hpp"

namespace millstream::detail {
namespace {

/// MPI counts in int, so longer arrays go in pieces.
template <class E, class Send>
void in_pieces(std::span<E> values, const Send& send) {
  constexpr std::size_t most = 1U << 28U;
  for (std::size_t first = 0; first < values.size(); first += most)
    send(values.data() + first, static_cast<int>(std::min(most, values.size() - first)));
}

/// Open MPI aborts inside MPI_Init if srun has given it no way to reach the other ranks.
void expect_pmix_under_srun() {
#ifdef OPEN_MPI
  if (secure_getenv("SLURM_STEP_NUM_TASKS") == nullptr || secure_getenv("OMPI_COMM_WORLD_SIZE") != nullptr ||
      secure_getenv("PMIX_RANK") != nullptr)
    return;
  const char* rank = secure_getenv("PMI_RANK");
  if (rank == nullptr) {
    throw Error("srun has started these ranks without PMIx, so they cannot reach each other",
                "run srun --mpi=pmix, or mpirun inside the allocation");
  }
  // Whether Open MPI was built for Slurm's older PMI cannot be asked.
  if (std::string_view(rank) == "0")
    std::fputs("warning: srun offers only PMI, which most builds of Open MPI lack: run srun --mpi=pmix\n",
               stderr);
#endif
}

std::string processor_name() {
  std::array<char, MPI_MAX_PROCESSOR_NAME> name{};
  int length = 0;
  MPI_Get_processor_name(name.data(), &length);
  return name.data();
}

/// No status is checked, because by default a failed call ends the job.
class MpiTransport final : public Transport {
 public:
  MpiTransport() {
    int initialised = 0;
    MPI_Initialized(&initialised);
    finalises_ = initialised == 0;
    int provided = 0;
    if (finalises_) {
      expect_pmix_under_srun();
      MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &provided);
    }
    MPI_Comm_dup(MPI_COMM_WORLD, &world_);  // Apart from the program's own messages.
    MPI_Comm_set_errhandler(world_, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(world_, &share_.rank);
    MPI_Comm_size(world_, &share_.ranks);
    // A program that initialised MPI may also finalise it, at any time, under the watchdog's thread.
    if (provided == MPI_THREAD_MULTIPLE)
      watchdog_.emplace(MpiTransport::gather(processor_name()), exchanges_);
  }
  MpiTransport(const MpiTransport&) = delete;
  MpiTransport& operator=(const MpiTransport&) = delete;

  /// Finalising waits for the other ranks, which after an error may be waiting for this one.
  ~MpiTransport() override {
    if (!finalises_ || std::uncaught_exceptions() > 0) return;
    exchange(MPI_Barrier);  // This waits while the watchdog still runs.
    if (watchdog_) watchdog_->finish();
    MPI_Finalize();
  }

  Share share() const override { return share_; }

  std::vector<std::string> gather(const std::string& bytes) override {
    const std::uint64_t size = bytes.size();
    std::vector<std::uint64_t> sizes(share_.ranks);
    exchange(MPI_Allgather, &size, 1, MPI_UINT64_T, sizes.data(), 1, MPI_UINT64_T);
    std::vector<int> counts;
    std::vector<int> starts{0};
    for (const std::uint64_t count : sizes) {
      if (starts.back() + count > INT_MAX)
        throw Error("the ranks have over 2 GiB to exchange at once", "use a smaller batch size");
      counts.push_back(static_cast<int>(count));
      starts.push_back(starts.back() + counts.back());
    }
    std::string all(starts.back(), '\0');
    exchange(MPI_Allgatherv, bytes.data(), counts[share_.rank], MPI_BYTE, all.data(), counts.data(),
             starts.data(), MPI_BYTE);
    std::vector<std::string> parts(share_.ranks);
    for (int rank = 0; rank < share_.ranks; ++rank) parts[rank] = all.substr(starts[rank], counts[rank]);
    return parts;
  }

  void broadcast(std::string& bytes) override {
    std::uint64_t size = bytes.size();
    exchange(MPI_Bcast, &size, 1, MPI_UINT64_T, 0);
    bytes.resize(size);
    in_pieces(std::span(bytes),
              [this](char* first, int count) { exchange(MPI_Bcast, first, count, MPI_BYTE, 0); });
  }

  void sum(std::span<float> values) override {
    in_pieces(values, [this](float* first, int count) {
      exchange(MPI_Allreduce, MPI_IN_PLACE, first, count, MPI_FLOAT, MPI_SUM);
    });
  }

  void set_timeout(std::chrono::duration<double> timeout) override {
    if (watchdog_) watchdog_->set_timeout(timeout);
  }

  void watch(std::weak_ptr<GpuSums> sums) override {
    if (watchdog_) watchdog_->watch(std::move(sums));
  }

  void abort(int status) override { abort_job(status); }

 private:
  template <class Collective, class... Arguments>
  void exchange(Collective collective, Arguments... arguments) {
    ++exchanges_;
    collective(arguments..., world_);
    ++exchanges_;
  }

  MPI_Comm world_ = MPI_COMM_NULL;
  Share share_;
  bool finalises_ = false;
  std::atomic<std::uint64_t> exchanges_ = 0;
  std::optional<Watchdog> watchdog_;
};

}  // namespace
}  // namespace millstream::detail

void millstream_open_mpi(std::shared_ptr<millstream::detail::Transport>& transport) {
  transport = std::make_shared<millstream::detail::MpiTransport>();
}
