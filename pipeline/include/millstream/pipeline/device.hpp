#pragma once

#include <cstdint>

namespace millstream {

/// Where memory lies and work runs.
class Device {
 public:
  enum class Kind : std::uint8_t { cpu };

  static Device cpu() { return {}; }
  /// The fastest device that Millstream can use here. The CPU is the only one that it supports.
  static Device best() { return cpu(); }

  Kind kind() const { return kind_; }
  bool operator==(const Device&) const = default;

 private:
  Kind kind_ = Kind::cpu;
};

}  // namespace millstream
