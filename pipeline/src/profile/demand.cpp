#include "profile/demand.hpp"

#include <algorithm>

namespace millstream::detail {
namespace {

/// Then collation sleeps until its pinned buffer is free, which is no fault of its own.
bool held_back_by_gpu(const Profile& profile) {
  return profile.copy && profile.copy->seconds + profile.copy->blocked_seconds >
                             0.8 * (profile.seconds - profile.start_seconds);
}

Demand on_cores(const Profile& profile, int threads, int cores) {
  const auto cost = [&profile](const StageProfile& stage) { return thread_seconds(stage, profile); };
  double cpu = 0;
  double on_threads = 0;
  for (const StageProfile& stage : profile.stages) {
    cpu += stage.cpu_seconds;
    // A blocking sequence has a thread of its own.
    if (!stage.serial || !stage.blocking) on_threads += cost(stage);
  }
  const double shared = (cpu + profile.consumer.cpu_seconds) / cores;
  if (shared > on_threads / threads && profile.consumer.cpu_seconds > cpu)
    return {Demand::On::consumer, &profile.consumer, shared};
  return {Demand::On::cores, &*std::ranges::max_element(profile.stages, {}, cost),
          std::max(shared, on_threads / threads)};
}

}  // namespace

double thread_seconds(const StageProfile& stage, const Profile& profile) {
  return stage.cpu_seconds + (stage.blocking || held_back_by_gpu(profile) ? 0 : stage.asleep_seconds);
}

Demand greatest_demand(const Profile& profile, int threads, int cores) {
  using On = Demand::On;
  const StageProfile& taker = profile.consumer;
  const CopyProfile copies = profile.copy.value_or(CopyProfile());
  Demand greatest{On::consumer, &taker, taker.cpu_seconds + taker.asleep_seconds - copies.awaited_seconds};
  const auto consider = [&greatest](const Demand& demand) {
    if (demand.seconds > greatest.seconds) greatest = demand;
  };

  for (const StageProfile& stage : profile.stages) {
    const double busy = stage.cpu_seconds + stage.asleep_seconds;
    if (stage.blocking && stage.asleep_seconds > stage.cpu_seconds) {
      consider({On::storage, &stage, busy / std::max(stage.most_calls, 1)});
    } else if (stage.serial) {
      consider({On::one_thread, &stage, busy});
    }
  }
  if (!profile.stages.empty()) consider(on_cores(profile, threads, cores));

  consider({On::copy, &taker, copies.seconds});
  // Copies go at the pace of the consumer's work on the GPU once they have to wait for it.
  if (copies.blocked_seconds > copies.awaited_seconds && held_back_by_gpu(profile))
    consider({On::consumer_stream, &taker, copies.seconds + copies.blocked_seconds});
  return greatest;
}

}  // namespace millstream::detail
