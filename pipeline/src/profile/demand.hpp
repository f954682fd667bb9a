#pragma once

#include <cstdint>

#include "millstream/pipeline/profile.hpp"

namespace millstream::detail {

/// The time that one resource would take over a run's work if it never had to wait for another. Resources
/// work side by side, so the greatest demand limits the rate.
struct Demand {
  enum class On : std::uint8_t {
    cores,
    one_thread,  ///< That of a sequence.
    storage,     ///< Whatever a blocking stage waits for.
    copy,
    consumer,
    consumer_stream,
  };

  On on = On::consumer;
  const StageProfile* stage = nullptr;  ///< The one that asks the most of it.
  double seconds = 0;
};

Demand greatest_demand(const Profile& profile, int threads, int cores);

/// The time for which a stage keeps the run's threads from other work.
double thread_seconds(const StageProfile& stage, const Profile& profile);

}  // namespace millstream::detail
