#pragma once

#include <cstdint>
#include <string>

// What CUDA's cudaStream_t and CUstream point to.
struct CUstream_st;

namespace millstream {

/// A `cudaStream_t`, declared without CUDA's headers. A null stream is CUDA's legacy default stream.
using Stream = CUstream_st*;

/// The CPU or one GPU, as the place where memory lies and work runs. Making a Device loads no driver and
/// checks nothing. Using a GPU that is not there throws an Error.
class Device {
 public:
  enum class Kind : std::uint8_t { cpu, cuda };

  Device() = default;
  static Device cpu() { return {}; }
  /// The NVIDIA GPU with this index, among those that `CUDA_VISIBLE_DEVICES` lets the process see.
  static Device cuda(int index = 0) { return {Kind::cuda, index}; }
  /// The first GPU if NVIDIA's driver loads and finds one, and otherwise the CPU.
  static Device best();

  Kind kind() const { return kind_; }
  /// The number of the GPU, or 0 for the CPU.
  int index() const { return index_; }
  bool operator==(const Device&) const = default;

 private:
  Device(Kind kind, int index) : kind_(kind), index_(index) {}

  Kind kind_ = Kind::cpu;
  int index_ = 0;
};

/// The device's name as PyTorch spells it, such as `cpu` or `cuda:0`.
std::string to_string(Device device);

}  // namespace millstream
