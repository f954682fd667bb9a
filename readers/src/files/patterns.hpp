#pragma once

#include <string>
#include <vector>

namespace millstream::detail {

/// The files of a pattern as `glob_files` describes it, sorted, or the one that has that very name. A URL
/// without wildcards is given whether or not a file is there.
std::vector<std::string> files_matching(const std::string& pattern);

}  // namespace millstream::detail
