#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "millstream/command/verb.hpp"

namespace millstream::command {

/// The values of the flags that `profile` has and `read` lacks.
struct Profiling {
  double seconds = 3;           ///< How long each trial reads. 0 is no limit.
  double step_ms = 0;           ///< How long to sleep after each batch, in milliseconds.
  std::vector<int> threads{0};  ///< The number of threads in each trial. 0 is one for each core.
  ProfileFiles files;
  std::string input;  ///< The first input on the command line, which the profile's page names.
};

/// The values of the flags that every reader has in `read` and `profile`.
struct Reading {
  /// The device that `--device` chooses for the batches.
  Device target() const;
  /// Throws an `Error` if `input` is a pipe and would be read more than once.
  void expect_fit(const std::string& input) const;

  std::string npy;             ///< The folder of `--npy`, or an empty string.
  std::string sheet;           ///< The file of `--sheet`, or an empty string.
  std::string font;            ///< The font file for the sheet's labels.
  std::string position;        ///< The file of `--position`, or an empty string.
  std::string device = "cpu";  ///< The value of `--device`: `auto`, `cpu` or `cuda`.
  std::size_t batch_size = 64;
  std::size_t shuffle = 1;                   ///< The size of the shuffle buffer. 1 keeps the order.
  std::uint64_t pass = 0;                    ///< The number of the first pass.
  std::uint64_t passes = 1;                  ///< The number of passes to read.
  std::optional<std::uint64_t> max_batches;  ///< The number of batches to stop after.
  std::optional<Profiling> profiling;        ///< Is set in `profile`, and empty in `read`.
};

/// A reader that both `read` and `profile` can run.
struct ReaderVerb {
  std::string name;     ///< The word after `read` or `profile`.
  std::string summary;  ///< One sentence for the list of readers, which also opens the reader's help.
  /// Adds the reader's flags, most of them by calling `add_reading`. The work that it returns ends by calling
  /// `read_all`.
  std::function<Action(Flags&, Reading&)> declare;
  /// The name of the reader that the help lists this reader before. By default, it is listed last.
  std::string before;
};

/// Adds the flags that every reader has. If the batches have images, `read` also gets `--sheet` and `--font`.
void add_reading(Flags& flags, Reading& reading, bool has_images);

/// Reads or profiles the batches as the flags ask, and returns the command's report.
Report read_all(const Reader<Batch>& batches, const Reading& flags, const Common& common);

}  // namespace millstream::command
