#pragma once

#include <algorithm>
#include <cstdio>
#include <numeric>

#include "harness.hpp"
#include "millstream/pipeline/detail/tar_reader.hpp"

/// Mutations would otherwise never get past the checksum of a header.
inline std::string with_sound_headers(std::string file) {
  for (std::size_t at = 0; at + 512 <= file.size(); at += 512) {
    char* const header = &file[at];
    if (std::string_view(header + 257, 5) != "ustar") continue;
    std::fill_n(header + 148, 8, ' ');
    const auto add = [](unsigned sum, char byte) { return sum + static_cast<unsigned char>(byte); };
    std::snprintf(header + 148, 7, "%06o", std::accumulate(header, header + 512, 0U, add));
  }
  return file;
}

/// A sparse member may rightly have gigabytes, which the fuzzer would take for a fault.
inline bool has_a_large_member(const std::string& path) {
  const auto found = unless_refused([&] {
    ms::detail::TarReader tar(path, ms::detail::TarReader::EndBlocks::unchecked);
    while (const auto member = tar.next()) {
      if (member->size > 1U << 20U) return true;
    }
    return false;
  });
  return found.value_or(false);
}
