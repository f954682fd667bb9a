#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "millstream/pipeline/detail/buffer_pool.hpp"
#include "millstream/pipeline/random.hpp"
#include "millstream/pipeline/slot.hpp"

namespace millstream::detail {

/// The file names that a run's origins point into. Its batches share it, so it may outlive the run.
class FileNames;
std::shared_ptr<FileNames> make_file_names();

/// What one stage knows of the run it is in.
struct Context {
  /// A map's generator for one sample. Changing either derivation changes every user's batches.
  Random random(const Tag& tag) const { return Random({seed, pass, tag.round, tag.id, random_stages}); }
  /// A sequence's generator.
  Random random() const { return Random({seed, pass, round, random_stages}); }

  bool is_stopped() const { return stopped->load(std::memory_order_relaxed); }

  /// Keeps `file` for origins to point at, and notes that the stage is now reading it.
  std::string_view begin_file(std::string file);

  std::uint64_t seed = 0;
  std::uint64_t pass = 0;
  std::uint64_t round = 0;
  std::uint64_t random_stages = 0;  ///< How many stages before this one, on its branch, draw numbers.
  /// Once it is set, whatever the stage makes is thrown away, so it may give up.
  const std::atomic<bool>* stopped = nullptr;
  std::shared_ptr<BufferPool> buffers;
  std::shared_ptr<FileNames> file_names;
  std::atomic<const std::string*> current_file = nullptr;
};

}  // namespace millstream::detail
