#pragma once

#include <optional>
#include <string>

#include "millstream/pipeline/cache.hpp"

namespace millstream::detail {

/// The cache that a ready-made reader's option asks for: none, or one in the folder or, with "", in memory.
inline auto cache_as_asked(const std::optional<std::string>& folder) {
  return [folder]<class T>(const Reader<T>& reader) {
    if (!folder) return reader;
    return folder->empty() ? reader | cache() : reader | cache(*folder);
  };
}

}  // namespace millstream::detail
