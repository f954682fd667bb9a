#pragma once

#include <string>
#include <vector>

namespace millstream::detail {

/// The files of a pattern as `glob_files` describes it, sorted, or the one that has that very name.
std::vector<std::string> files_matching(const std::string& pattern);

}  // namespace millstream::detail
