#pragma once

#include <cstdint>

#include "millstream/pipeline/profile.hpp"

namespace millstream::detail {

/// How many calls of a blocking map the executor has under way, if memory allows.
inline constexpr int most_waiting_calls = 64;

/// The time that one resource would take over a run's work if it never had to wait for another. Resources
/// work side by side, so the greatest demand limits the rate.
struct Demand {
  enum class On : std::uint8_t {
    cores,
    one_thread,  ///< That of a sequence.
    gil,
    storage,  ///< Whatever a blocking stage waits for.
    copy,
    consumer,
    consumer_stream,
  };

  On on = On::consumer;
  const StageProfile* stage = nullptr;  ///< The one that asks the most of it.
  double seconds = 0;
};

/// A profile's counts alone, without the sleep that only shows another resource to be busy, such as a wait
/// for the GIL. Whatever takes a `work` needs this.
Profile work_of(const Profile& profile);

Demand greatest_demand(const Profile& work);
/// The greatest demand that more cores would not lessen.
Demand serial_demand(const Profile& work);

/// The time for which a stage keeps the run's threads from other work.
double thread_seconds(const StageProfile& stage);
/// The CPU time of all stages.
double reader_cpu_seconds(const Profile& work);
/// The CPU time of the stages that call Python, or 0 if they were seen to release the GIL.
double gil_seconds(const Profile& work);

bool waits_for_storage(const StageProfile& stage);
double bytes_per_item(const StageProfile& stage);

}  // namespace millstream::detail
