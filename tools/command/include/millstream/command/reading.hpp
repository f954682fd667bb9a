#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "millstream/command/verb.hpp"

namespace millstream::command {

/// The flags that make a `read` into a `profile`.
struct Profiling {
  double seconds = 3;  ///< Of each trial; 0 is no limit.
  double step_ms = 0;
  std::vector<int> threads{0};
  ProfileFiles files;
  std::string input;  ///< The first that the command line names.
};

/// The flags of every kind of `read` and `profile`.
struct Reading {
  Device target() const;
  /// Throws an Error if `input` is a pipe, and would be read more than once.
  void expect_fit(const std::string& input) const;

  std::string npy;
  std::string sheet;
  std::string font;
  std::string position;
  std::string device = "cpu";
  std::size_t batch_size = 64;
  std::size_t shuffle = 1;
  std::uint64_t pass = 0;
  std::uint64_t passes = 1;
  std::optional<std::uint64_t> max_batches;
  std::optional<Profiling> profiling;
};

/// A kind of `read`, which is also a kind of `profile`.
struct ReaderVerb {
  std::string name;
  std::string summary;
  /// Adds the flags, most of them with `add_reading`.
  std::function<Action(Flags&, Reading&)> declare;
  std::string before;  ///< As in `Verb`.
};

void add_reading(Flags& flags, Reading& reading, bool has_images);

/// What every kind of `read` or `profile` does with its batches.
Report read_all(const Reader<Batch>& batches, const Reading& flags, const Common& common);

}  // namespace millstream::command
