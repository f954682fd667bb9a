#pragma once

#include <cstdint>
#include <string>
#include <vector>

struct Workload {
  static constexpr int width = 173;
  static constexpr int height = 46;
  static constexpr int batch_size = 64;
  static constexpr int threads = 2;

  bool to_float = false;
  bool checksum = false;  ///< Costs time, so only for the untimed comparison of results.
};

/// The limit of the libraries: threads that decode and resize straight into buffers of their own, with no
/// list to parse and no order, hand-off or checks. It reads JPEGs and 8-bit RGB PNGs, which must be sound.
/// Returns the sum of all pixels, if the workload asks for it.
std::uint64_t run_bare_loop(const std::vector<std::string>& paths, const Workload& workload);
