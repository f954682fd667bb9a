#include <mpi.h>

#include <algorithm>
#include <climits>
#include <cstdint>
#include <exception>

#include "millstream/pipeline/error.hpp"
#include "millstream/trainer/detail/transport.hpp"

namespace millstream::detail {
namespace {

/// MPI counts in int, so longer arrays go in pieces.
template <class E, class Send>
void in_pieces(std::span<E> values, const Send& send) {
  constexpr std::size_t most = 1U << 28U;
  for (std::size_t first = 0; first < values.size(); first += most)
    send(values.data() + first, static_cast<int>(std::min(most, values.size() - first)));
}

/// No status is checked, because by default a failed call ends the job.
class MpiTransport final : public Transport {
 public:
  MpiTransport() {
    int initialised = 0;
    MPI_Initialized(&initialised);
    finalises_ = initialised == 0;
    int provided = 0;
    if (finalises_) MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_dup(MPI_COMM_WORLD, &world_);  // Apart from the program's own messages.
    MPI_Comm_set_errhandler(world_, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(world_, &share_.rank);
    MPI_Comm_size(world_, &share_.ranks);
  }
  MpiTransport(const MpiTransport&) = delete;
  MpiTransport& operator=(const MpiTransport&) = delete;

  /// Finalising waits for the other ranks, which after an error may be waiting for this one.
  ~MpiTransport() override {
    if (finalises_ && std::uncaught_exceptions() == 0) MPI_Finalize();
  }

  Share share() const override { return share_; }

  std::vector<std::string> gather(const std::string& bytes) override {
    const std::uint64_t size = bytes.size();
    std::vector<std::uint64_t> sizes(share_.ranks);
    MPI_Allgather(&size, 1, MPI_UINT64_T, sizes.data(), 1, MPI_UINT64_T, world_);
    std::vector<int> counts;
    std::vector<int> starts{0};
    for (const std::uint64_t count : sizes) {
      if (starts.back() + count > INT_MAX)
        throw Error("the ranks have over 2 GiB to exchange at once", "use a smaller batch size");
      counts.push_back(static_cast<int>(count));
      starts.push_back(starts.back() + counts.back());
    }
    std::string all(starts.back(), '\0');
    MPI_Allgatherv(bytes.data(), counts[share_.rank], MPI_BYTE, all.data(), counts.data(), starts.data(),
                   MPI_BYTE, world_);
    std::vector<std::string> parts(share_.ranks);
    for (int rank = 0; rank < share_.ranks; ++rank) parts[rank] = all.substr(starts[rank], counts[rank]);
    return parts;
  }

  void broadcast(std::string& bytes) override {
    std::uint64_t size = bytes.size();
    MPI_Bcast(&size, 1, MPI_UINT64_T, 0, world_);
    bytes.resize(size);
    in_pieces(std::span(bytes),
              [this](char* first, int count) { MPI_Bcast(first, count, MPI_BYTE, 0, world_); });
  }

  void sum(std::span<float> values) override {
    in_pieces(values, [this](float* first, int count) {
      MPI_Allreduce(MPI_IN_PLACE, first, count, MPI_FLOAT, MPI_SUM, world_);
    });
  }

  void abort(int status) override { MPI_Abort(MPI_COMM_WORLD, status); }

 private:
  MPI_Comm world_ = MPI_COMM_NULL;
  Share share_;
  bool finalises_ = false;
};

}  // namespace
}  // namespace millstream::detail

void millstream_open_mpi(std::shared_ptr<millstream::detail::Transport>& transport) {
  transport = std::make_shared<millstream::detail::MpiTransport>();
}
