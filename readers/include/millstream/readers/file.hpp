#pragma once

#include <cstddef>
#include <string>

namespace millstream {

/// A file that a later stage will read.
struct File {
  std::string path;  ///< Not a std::filesystem::path, which allocates for each of its parts.

  std::size_t bytes() const { return path.size(); }
  bool operator==(const File&) const = default;
};

}  // namespace millstream
