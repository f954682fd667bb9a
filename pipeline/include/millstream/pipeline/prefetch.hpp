#pragma once

#include <cstddef>
#include <utility>

#include "millstream/pipeline/device.hpp"
#include "millstream/pipeline/map.hpp"

namespace millstream {

/// Keeps `depth` more items ready on `device`, to ride out slow spells. The batches before it are
/// collated into its buffers, which it reuses from pass to pass. It changes no byte.
///
///     samples | batch(64) | prefetch(Device::best())
inline auto prefetch([[maybe_unused]] Device device = Device::cpu(), std::size_t depth = 4) {
  detail::require(depth > 0, "prefetch: the depth must be at least 1");
  return [depth]<class T>(const Reader<T>& reader) {
    return detail::add_map(reader,
                           {.name = "prefetch", .read_ahead = depth, .buffers = detail::make_host_pool()},
                           [](T& item, const Tag&, const detail::Context&) { return std::move(item); });
  };
}

}  // namespace millstream
