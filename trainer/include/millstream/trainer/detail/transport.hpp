#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "millstream/pipeline/detail/gpu.hpp"
#include "millstream/pipeline/share.hpp"

namespace millstream::detail {

/// Sums arrays that lie on the ranks' GPUs, in place and in the order of the default stream.
class GpuSums {
 public:
  virtual ~GpuSums() = default;

  /// The first rank makes the id that all give to `connect`.
  virtual std::string make_id() = 0;
  /// Returns when all ranks have called it.
  virtual void connect(const std::string& id, Share share) = 0;
  /// Queues the sums. Either all ranks give a `weight`, by which their own terms are multiplied, or none
  /// does.
  virtual void sum(std::span<const std::span<float>> arrays, std::optional<float> weight) = 0;

  /// Whether the GPU has done the work that it had when this last gave true. It never waits, and another
  /// thread may call it. Throws an Error if a sum has failed since it was queued.
  virtual bool is_moving() = 0;
};

/// How ranks reach each other. Each exchange returns when all have made it.
class Transport {
 public:
  virtual ~Transport() = default;

  virtual Share share() const = 0;
  virtual std::vector<std::string> gather(const std::string& bytes) = 0;
  /// From rank 0.
  virtual void broadcast(std::string& bytes) = 0;
  /// Every rank gets the same sums, to the last bit.
  virtual void sum(std::span<float> values) = 0;

  /// Ends the job when no rank has worked for that long. All ranks need the same value, and 0 is no limit.
  virtual void set_timeout(std::chrono::duration<double> timeout) = 0;
  /// Ends the job if those sums fail, and counts a wait for their GPU as no work.
  virtual void watch(std::weak_ptr<GpuSums> sums) = 0;
  virtual void abort(int status) = 0;
};

}  // namespace millstream::detail

// What the modules mpi and nccl export.
extern "C" void millstream_open_mpi(std::shared_ptr<millstream::detail::Transport>& transport);
extern "C" void millstream_open_nccl(const std::shared_ptr<millstream::detail::Gpu>& gpu,
                                     std::shared_ptr<millstream::detail::GpuSums>& sums);
