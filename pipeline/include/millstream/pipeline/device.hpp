#pragma once

#include <cstdint>
#include <string>

// What CUDA's cudaStream_t and CUstream point to.
struct CUstream_st;

namespace millstream {

/// A cudaStream_t. The null one is CUDA's legacy default stream.
using Stream = CUstream_st*;

/// Where memory lies and work runs. Naming a GPU costs nothing; using one that is not there is an Error.
class Device {
 public:
  enum class Kind : std::uint8_t { cpu, cuda };

  Device() = default;
  static Device cpu() { return {}; }
  static Device cuda(int index = 0) { return {Kind::cuda, index}; }
  /// The first GPU if there is one, and otherwise the CPU.
  static Device best();

  Kind kind() const { return kind_; }
  int index() const { return index_; }
  bool operator==(const Device&) const = default;

 private:
  Device(Kind kind, int index) : kind_(kind), index_(index) {}

  Kind kind_ = Kind::cpu;
  int index_ = 0;
};

/// "cpu" or "cuda:0"
std::string to_string(Device device);

}  // namespace millstream
