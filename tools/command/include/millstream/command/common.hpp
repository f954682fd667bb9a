#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "millstream/command/outputs.hpp"
#include "millstream/datasets/label_list.hpp"
#include "millstream/model/network.hpp"
#include "millstream/trainer/ranks.hpp"

namespace millstream::command {

/// The values of the flags that many commands share, and what follows from them.
struct Common {
  /// The options for opening a reader, from `--seed`, `--threads`, `--memory` and the flags on bad samples.
  OpenOptions open() const;
  /// The options for building a network on the chosen device. If CUDA cannot be used, the device `auto` gives
  /// the CPU, and `cuda` throws an `Error`.
  NetworkOptions network() const;
  /// Whether adding `--on-error skip` would get past the error.
  bool could_skip(const Error& error) const;
  /// The hint to print after the error: its own, or else one that names a flag. It may be empty.
  std::string hint_for(const Error& error) const;
  /// Whether this process is rank 0, which logs and saves.
  bool leads() const { return ranks.rank() == 0; }
  /// The prefix of this process's messages, such as `rank 2: `. It is empty if there is only one rank.
  std::string speaker() const;
  /// This rank's name for a file that every rank writes. All ranks but rank 0 append their number.
  std::string own_file(const std::string& path) const;

  std::uint64_t seed = 0;       ///< The value of `--seed`.
  int threads = 0;              ///< The value of `--threads`. 0 is one for each available core.
  std::string device = "auto";  ///< The value of `--device`: `auto`, `cpu` or `cuda`.
  bool json = false;            ///< Whether `--json` is given.
  Ranks ranks;                  ///< The processes of the job. Only `train` and `doctor` join several.

  std::size_t memory = 0;            ///< The value of `--memory` in bytes, or 0 for the default limit.
  std::optional<std::string> cache;  ///< The folder of `--cache`, or an empty string for a cache in memory.
  std::string on_error = "fail";     ///< The value of `--on-error`: `fail` or `skip`.
  double max_skipped = OpenOptions().max_skipped;  ///< The share of a pass that may be skipped.
  std::string quarantine;  ///< The file that lists skipped samples, or an empty string.
  LabelListOptions list;   ///< The values of `--list-format`, `--image-root` and `--encoding`.

  /// The command line, for a profile's page.
  Invocation invocation;
  /// The words in which a profile advises this command's flags.
  std::shared_ptr<const detail::Phrasebook> phrasebook;
  /// What each path on the command line should name, for `hint_for`.
  std::map<std::string, std::string> input_hints;
};

/// Throws an `Error` if `path` is a pipe, which would seem empty when it is read a second time.
void expect_rereadable(const std::string& path);

}  // namespace millstream::command
