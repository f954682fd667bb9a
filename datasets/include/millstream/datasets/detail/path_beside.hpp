#pragma once

#include <string>
#include <string_view>

#include "millstream/pipeline/detail/urls.hpp"

namespace millstream::detail {

/// `path` with `name` as its last part. A URL keeps its query, in which a slash means nothing.
inline std::string path_beside(std::string_view path, std::string_view name) {
  const std::string_view plain = without_query(path);
  return std::string(plain.substr(0, plain.rfind('/') + 1)).append(name).append(path.substr(plain.size()));
}

}  // namespace millstream::detail
