#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "exports.hpp"
#include "millstream/command/outputs.hpp"
#include "millstream/pipeline/profile.hpp"

namespace millstream::command {

/// What the page of a profile tells of.
struct Subject {
  static constexpr std::size_t most_pictures = 20;
  static constexpr std::size_t most_skips = 10;

  std::string title;
  std::string input;
  Profile profile;
  Pictures pictures;
  std::filesystem::path metrics;  ///< For a training run, its metrics.jsonl.
  Invocation invocation;
  std::vector<std::string> skips;  ///< The messages of the first skipped samples.
};

/// One file of HTML, with no script.
std::string page_of(const Subject& subject);

}  // namespace millstream::command
