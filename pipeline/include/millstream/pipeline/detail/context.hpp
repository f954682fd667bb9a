#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>

#include "millstream/pipeline/detail/buffer_pool.hpp"
#include "millstream/pipeline/detail/identity.hpp"
#include "millstream/pipeline/detail/memory.hpp"
#include "millstream/pipeline/detail/window.hpp"
#include "millstream/pipeline/random.hpp"
#include "millstream/pipeline/slot.hpp"

namespace millstream::detail {

/// The file names that a run's origins point into. Its batches share it, so it may outlive the run.
class FileNames;
std::shared_ptr<FileNames> make_file_names();

class CopyMeter;

/// What one stage knows of the run it is in.
struct Context {
  /// A map's generator for one sample. Changing either derivation changes every user's batches.
  Random random(const Tag& tag) const { return Random({seed, pass, tag.round, tag.id, random_stages}); }
  /// A sequence's generator.
  Random random() const { return Random({seed, pass, window.round, random_stages}); }

  /// Memory for a sequence to hold up to `samples`.
  Reservation reserve(std::size_t samples) const { return {*memory, most_reserved, samples}; }

  /// Keeps `file` for origins to point at, and notes that the stage is now reading it.
  std::string_view begin_file(std::string file);

  std::uint64_t seed = 0;
  std::uint64_t pass = 0;
  std::uint64_t random_stages = 0;  ///< How many stages before this one, on its branch, draw numbers.
  bool skipping = false;
  bool as_in_0_1 = false;  ///< The run resumes a position that stems from release 0.1.
  Memory* memory = nullptr;
  std::shared_ptr<BufferPool> buffers;
  std::shared_ptr<FileNames> file_names;
  std::shared_ptr<CopyMeter> copies;
  std::function<void(std::string)> warn;  ///< Safe on any thread.
  std::uint64_t prepared = 0;             ///< What CacheNode::prepare gave.

  // Only for a sequence.
  /// Takes a source's fingerprint of what this run lists, which may be called on any thread.
  std::function<void(Fingerprint)> describe_listing;
  Window window;
  Share share;           ///< The whole, except for the stage that divides batches.
  std::stop_token stop;  ///< Once it fires, whatever the stage makes is thrown away, so it may give up.
  std::atomic<const std::string*> current_file = nullptr;
  mutable Memory::Count most_reserved = 0;
};

/// The id of a sample that stems from `id`, or the round within a round. Random draws depend on it.
inline std::uint64_t derived(std::uint64_t id, std::uint64_t branch) { return Random({id, branch}).bits(); }

}  // namespace millstream::detail
