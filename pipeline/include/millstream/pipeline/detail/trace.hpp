#pragma once

#include <string>

namespace millstream::detail {

/// Marks its own lifetime as an NVTX range, for Nsight Systems. With no profiler it does next to nothing.
class TraceRange {
 public:
  explicit TraceRange(const std::string& name);
  TraceRange(const TraceRange&) = delete;
  TraceRange& operator=(const TraceRange&) = delete;
  ~TraceRange();
};

}  // namespace millstream::detail
