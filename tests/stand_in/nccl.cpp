// The calls of NCCL that its module makes, over the MPI that the ranks have already joined.

#include <mpi.h>
#include <nccl.h>

#include <algorithm>
#include <vector>

#include "device.hpp"

namespace {
constexpr char id_filling = 'i';
}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  std::ranges::fill(id->internal, id_filling);
  return ncclSuccess;
}

ncclResult_t ncclCommInitRank(ncclComm_t* ranks, int, ncclUniqueId id, int) {
  *ranks = reinterpret_cast<ncclComm_t>(ranks);
  const bool has_id = std::ranges::count(id.internal, id_filling) == NCCL_UNIQUE_ID_BYTES;
  return has_id && stand_in::is_current() ? ncclSuccess : ncclInvalidUsage;
}

ncclResult_t ncclCommDestroy(ncclComm_t) { return ncclSuccess; }
ncclResult_t ncclCommAbort(ncclComm_t) { return ncclSuccess; }
ncclResult_t ncclGroupStart() { return ncclSuccess; }
ncclResult_t ncclGroupEnd() { return ncclSuccess; }

/// It is never late, since a rank that put it off would hold up the others.
ncclResult_t ncclAllReduce(const void* from, void* to, std::size_t count, ncclDataType_t type,
                           ncclRedOp_t operation, ncclComm_t, cudaStream_t stream) {
  if (type != ncclFloat32 || operation != ncclSum || stream != nullptr) return ncclInvalidArgument;
  const bool launched = stand_in::launch([=] {
    std::vector<float> values(static_cast<const float*>(from), static_cast<const float*>(from) + count);
    MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(count), MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    std::ranges::copy(values, static_cast<float*>(to));
  });
  stand_in::reach(stand_in::mark(nullptr));
  return launched ? ncclSuccess : ncclInvalidUsage;
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
