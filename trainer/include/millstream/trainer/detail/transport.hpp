#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "millstream/pipeline/detail/gpu.hpp"
#include "millstream/pipeline/share.hpp"

namespace millstream::detail {

/// How ranks reach each other. Each call returns when all have made it.
class Transport {
 public:
  virtual ~Transport() = default;

  virtual Share share() const = 0;
  virtual std::vector<std::string> gather(const std::string& bytes) = 0;
  /// From rank 0.
  virtual void broadcast(std::string& bytes) = 0;
  /// Every rank gets the same sums, to the last bit.
  virtual void sum(std::span<float> values) = 0;
  virtual void abort(int status) = 0;
};

/// Sums arrays that lie on the ranks' GPUs, in place and in the order of the default stream.
class GpuSums {
 public:
  virtual ~GpuSums() = default;
  virtual void sum(std::span<const std::span<float>> arrays) = 0;
};

}  // namespace millstream::detail

// What the modules mpi and nccl export.
extern "C" void millstream_open_mpi(std::shared_ptr<millstream::detail::Transport>& transport);
extern "C" void millstream_open_nccl(millstream::detail::Transport& transport,
                                     const std::shared_ptr<millstream::detail::Gpu>& gpu,
                                     std::shared_ptr<millstream::detail::GpuSums>& sums);
