#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "millstream/command/outputs.hpp"
#include "millstream/datasets/label_list.hpp"
#include "millstream/model/network.hpp"
#include "millstream/trainer/ranks.hpp"

namespace millstream::command {

/// The values of the flags that many verbs have.
struct Common {
  OpenOptions open() const;
  /// Settles `device`. If CUDA cannot be used, "auto" gives the CPU and "cuda" an Error.
  NetworkOptions network() const;
  /// Whether --on-error skip would get past the error.
  bool could_skip(const Error& error) const;
  std::string hint_for(const Error& error) const;
  /// Whether this process is the one that logs and saves.
  bool leads() const { return ranks.rank() == 0; }
  /// "rank 2: ", if there are several.
  std::string speaker() const;
  /// For a file that each rank writes one of.
  std::string own_file(const std::string& path) const;

  std::uint64_t seed = 0;
  int threads = 0;
  std::string device = "auto";
  bool json = false;
  Ranks ranks;

  std::size_t memory = 0;
  std::optional<std::string> cache;  ///< A folder, or empty for memory.
  std::string on_error = "fail";
  double max_skipped = OpenOptions().max_skipped;
  std::string quarantine;
  LabelListOptions list;

  Invocation invocation;
  std::shared_ptr<const detail::Phrasebook> phrasebook;  ///< Has a profile advise the verb's own flags.
};

/// Throws an Error for a pipe, which would seem empty the second time it was read.
void expect_rereadable(const std::string& path);

}  // namespace millstream::command
