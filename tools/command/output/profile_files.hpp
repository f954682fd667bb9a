#pragma once

#include <string>

namespace millstream::command {

struct Subject;

/// Where `profile` and `train` write a run's profile, if anywhere.
struct ProfileFiles {
  bool wanted() const { return !html.empty() || !trace.empty(); }
  /// Throws an Error now for a file that `save` could not write after the run.
  void expect_writable() const;
  void save(const Subject& subject) const;

  std::string html;
  std::string trace;
};

}  // namespace millstream::command
