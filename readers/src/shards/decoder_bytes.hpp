#pragma once

#include <cstddef>
#include <string>

namespace millstream::detail {

/// The memory that it takes to unpack a file of bzip2, xz or zstd, as its first header states. Any other file
/// gives 0.
std::size_t decoder_bytes(const std::string& path);

}  // namespace millstream::detail
