#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

// A source that only names files is known by those names, so that one file can be repaired. Probes tell a
// repair from other files under the same names: they are short hashes of the contents of a few of the files.
// The probes of several sources are joined end to end.
namespace millstream::detail {

inline constexpr std::size_t probes_per_source = 8;

/// From up to `probes_per_source` hashes, where 0 stands for a file that cannot be read.
std::string probes_text(std::span<const std::uint64_t> hashes);

/// Whether most of the probed files of some source, and at least two, have changed.
bool files_were_replaced(std::string_view before, std::string_view now);

}  // namespace millstream::detail
