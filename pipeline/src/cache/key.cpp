#include <xxhash.h>

#include "millstream/pipeline/detail/context.hpp"
#include "millstream/pipeline/detail/fields.hpp"

namespace millstream::detail {

void KeyMaker::bytes(const void* from, std::size_t size) {
  const XXH128_hash_t hash = XXH3_128bits_withSeed(from, size, key.low);
  key.low = hash.low64;
  key.high = derived(key.high, hash.high64);
}

void KeyMaker::refer(std::uint64_t state) { key.state = derived(key.state, state); }

}  // namespace millstream::detail
