#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "millstream/pipeline/detail/trace.hpp"
#include "millstream/pipeline/error.hpp"

namespace millstream::detail {

/// Knows which stages are running, so that a stall can be traced to a stage and a file.
class Watch {
 public:
  /// A stage counts as running while its Entry lives. `where` is called from another thread.
  class Entry {
   public:
    Entry(Watch& watch, const std::string& stage, std::function<Origin()> where);
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry();

   private:
    friend Watch;
    Watch& watch_;
    const std::string& stage_;
    std::function<Origin()> where_;
    TraceRange range_{stage_};
  };

  /// Blames the call that has been running longest.
  std::string report(double waited_seconds) const;

 private:
  mutable std::mutex mutex_;
  std::vector<const Entry*> running_;  // Oldest first.
};

}  // namespace millstream::detail
