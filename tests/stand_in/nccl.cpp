// The calls of NCCL that its module makes. Ranks are processes that have joined MPI, or else threads of this
// one. STAND_IN_NCCL in the environment gives the sums a fault:
//
//     miscounts   each rank keeps its own terms
//     hangs       they never end, and whoever waits for them spins, as CUDA does
//     fails       they hang, and report an asynchronous error

#include <nccl.h>
#ifdef STAND_IN_HAS_MPI
#include <mpi.h>
#endif

#include <algorithm>
#include <atomic>
#include <barrier>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <string_view>
#include <thread>
#include <vector>

#include "device.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
struct ncclComm {
  int ranks = 0;
  std::optional<float> weight;  // Of the one operation that has been made.
  std::atomic<bool> hangs = false;
};

namespace {

constexpr char id_filling = 'i';
constexpr ncclRedOp_t weighted_sum = ncclNumOps;

bool has_fault(std::string_view fault) {
  const char* chosen = secure_getenv("STAND_IN_NCCL");
  return chosen != nullptr && chosen == fault;
}

void sum_over_ranks(std::vector<float>& values, int ranks) {
#ifdef STAND_IN_HAS_MPI
  int joined = 0;
  MPI_Initialized(&joined);
  if (joined != 0) {
    MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_FLOAT, MPI_SUM,
                  MPI_COMM_WORLD);
    return;
  }
#endif
  static std::barrier all(ranks);
  static std::mutex mutex;
  static std::vector<std::vector<float>> terms;
  const auto in_turn = [](const auto& work) {
    {
      const std::scoped_lock lock(mutex);
      work();
    }
    all.arrive_and_wait();
  };
  in_turn([&] { terms.push_back(values); });
  in_turn([&] {
    std::ranges::fill(values, 0);
    for (const auto& term : terms) std::ranges::transform(values, term, values.begin(), std::plus());
  });
  in_turn([] { terms.clear(); });
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  std::ranges::fill(id->internal, id_filling);
  return ncclSuccess;
}

ncclResult_t ncclCommInitRank(ncclComm_t* comm, int ranks, ncclUniqueId id, int) {
  *comm = new ncclComm{.ranks = ranks};
  const bool has_id = std::ranges::count(id.internal, id_filling) == NCCL_UNIQUE_ID_BYTES;
  return has_id && stand_in::is_current() ? ncclSuccess : ncclInvalidUsage;
}

ncclResult_t ncclCommDestroy(ncclComm_t comm) {
  delete comm;
  return ncclSuccess;
}
ncclResult_t ncclCommAbort(ncclComm_t comm) { return ncclCommDestroy(comm); }
ncclResult_t ncclGroupStart() { return ncclSuccess; }
ncclResult_t ncclGroupEnd() { return ncclSuccess; }

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t* status) {
  *status = comm->hangs && has_fault("fails") ? ncclRemoteError : ncclSuccess;
  return ncclSuccess;
}

ncclResult_t ncclRedOpCreatePreMulSum(ncclRedOp_t* operation, void* scalar, ncclDataType_t type,
                                      ncclScalarResidence_t residence, ncclComm_t comm) {
  if (type != ncclFloat32 || residence != ncclScalarHostImmediate || comm->weight) return ncclInvalidArgument;
  comm->weight = *static_cast<float*>(scalar);
  *operation = weighted_sum;
  return ncclSuccess;
}

ncclResult_t ncclRedOpDestroy(ncclRedOp_t operation, ncclComm_t comm) {
  comm->weight.reset();
  return operation == weighted_sum ? ncclSuccess : ncclInvalidArgument;
}

/// The terms are taken at once, since a rank that put that off would hold up the others. The sums come late.
ncclResult_t ncclAllReduce(const void* from, void* to, std::size_t count, ncclDataType_t type,
                           ncclRedOp_t operation, ncclComm_t comm, cudaStream_t stream) {
  if (type != ncclFloat32 || operation != (comm->weight ? weighted_sum : ncclSum) || stream != nullptr)
    return ncclInvalidArgument;
  if (has_fault("hangs") || has_fault("fails")) {
    if (comm->hangs.exchange(true)) return ncclSuccess;
    stand_in::queue(nullptr, [comm] {
      while (comm->hangs) std::this_thread::yield();
    });
    return ncclSuccess;
  }

  std::vector<float> values(count);
  const bool launched =
      stand_in::launch([&] { std::copy_n(static_cast<const float*>(from), count, values.begin()); });
  stand_in::reach(stand_in::mark(nullptr));
  for (float& value : values) value *= comm->weight.value_or(1);
  if (!has_fault("miscounts")) sum_over_ranks(values, comm->ranks);
  stand_in::queue(nullptr,
                  [to, sums = std::move(values)] { std::ranges::copy(sums, static_cast<float*>(to)); });
  return launched ? ncclSuccess : ncclInvalidUsage;
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
