#include "millstream/pipeline/detail/memory.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "machine/cgroups.hpp"
#include "millstream/pipeline/detail/cores.hpp"
#include "millstream/pipeline/error.hpp"

namespace millstream::detail {

std::size_t machine_memory(const std::string& root) {
  auto least = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  for (const auto& group : cgroups_of("memory", root)) {
    for (const char* name : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
      if (std::size_t bytes = 0; std::ifstream(group / name) >> bytes) least = std::min(least, bytes);
    }
  }
  return least;
}

std::string size_text(double bytes) {
  const char* unit = "KMGT";
  // A larger unit is taken only if it is exact, or the rounding is under a tenth.
  for (bytes /= 1024; (bytes >= 1024 * 10 || std::fmod(bytes, 1024) == 0) && *unit != 'T'; ++unit)
    bytes /= 1024;
  return fmt::format("{:.0f}{}", std::ceil(bytes), *unit);
}

Memory::Memory(std::size_t limit) {
  static const std::size_t machine = machine_memory() / ranks_on_this_machine();
  limit_ = limit > 0 ? std::min<std::size_t>(limit, std::numeric_limits<std::ptrdiff_t>::max()) : machine / 2;
}

void Memory::add_cache(const std::shared_ptr<const Count>& bytes) {
  if (std::ranges::count(caches_, bytes) == 0) caches_.push_back(bytes);
}

std::size_t Memory::cached() const {
  std::size_t total = 0;
  for (const auto& bytes : caches_) total += *bytes;
  return total;
}

std::size_t Memory::unreserved() const { return limit_ - std::min<std::size_t>(limit_, reserved_); }

std::size_t Memory::lane_share() const {
  const std::size_t free = unreserved();
  return (free - std::min(free, cached())) / lanes_;
}

std::ptrdiff_t Memory::cache_room() const {
  const std::size_t free = unreserved();
  const std::size_t for_read_ahead = std::min(free / 4, std::size_t{1} << 30U);
  return static_cast<std::ptrdiff_t>(free - for_read_ahead - cached());
}

void Reservation::grow(std::size_t bytes, std::size_t samples) {
  const std::size_t others = (memory_->reserved_ += bytes - bytes_) - bytes;
  bytes_ = bytes;
  if (bytes > *most_) most_->store(bytes, std::memory_order_relaxed);
  if (others + bytes <= memory_->limit_) return;

  const std::string limit = size_text(static_cast<double>(memory_->limit_));
  const char* hint =
      "raise the limit, or hold fewer or smaller samples: shuffle before decoding, and batch after resizing";
  if (capacity_ == std::numeric_limits<std::size_t>::max())
    throw Error(fmt::format("it holds its whole input, and the first {} samples already need more than the "
                            "memory limit of {}",
                            samples, limit),
                hint);
  // The margin is for samples larger than those so far, and for the stages that have yet to fill.
  const double needed =
      1.25 * (static_cast<double>(others) +
              static_cast<double>(bytes) / static_cast<double>(samples) * static_cast<double>(capacity_));
  throw Error(fmt::format("holding {} samples needs a memory limit of about {}, but it is {}", capacity_,
                          size_text(needed), limit),
              hint);
}

}  // namespace millstream::detail
