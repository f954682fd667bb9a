#pragma once

#include <string>
#include <vector>

#include "millstream/trainer/checkpoint.hpp"

namespace millstream::detail {

using Members = std::vector<CheckpointMember>;

/// A gzipped GNU tar file. It holds no times, so the same members give the same bytes.
std::string pack_tar(Members members);

/// Reads a tar file, gzipped or not, with or without its end blocks. Throws an Error that names the file.
Members read_tar(const std::string& path);

}  // namespace millstream::detail
