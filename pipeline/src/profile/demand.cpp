#include "profile/demand.hpp"

#include <algorithm>

#include "millstream/pipeline/detail/phrasebook.hpp"

namespace millstream::detail {
namespace {

/// Then collation sleeps until its pinned buffer is free, which is no fault of its own.
bool held_back_by_gpu(const Profile& profile) {
  return profile.copy && profile.copy->seconds + profile.copy->blocked_seconds >
                             0.8 * (profile.seconds - profile.start_seconds);
}

/// Worker processes show only as sleep. They count as threads that were busy whenever a job was out.
void count_workers_as_threads(Profile& work, int workers) {
  work.threads = workers;
  for (StageProfile& stage : work.stages) {
    if (stage.name == "workers") {
      const double busy = std::max(0.0, work.seconds - stage.starved_seconds - stage.blocked_seconds);
      stage.cpu_seconds += busy * std::min(workers, work.cores);
    }
    stage.asleep_seconds = 0;
    stage.blocking = stage.takes_gil = false;
  }
}

Demand on_cores(const Profile& work) {
  const double cpu = reader_cpu_seconds(work);
  double on_threads = 0;
  for (const StageProfile& stage : work.stages) {
    // A blocking sequence has a thread of its own.
    if (!stage.serial || !stage.blocking) on_threads += thread_seconds(stage);
  }
  const double shared = (cpu + work.consumer.cpu_seconds) / work.cores;
  if (shared > on_threads / work.threads && work.consumer.cpu_seconds > cpu)
    return {Demand::On::consumer, &work.consumer, shared};
  return {Demand::On::cores, &*std::ranges::max_element(work.stages, {}, thread_seconds),
          std::max(shared, on_threads / work.threads)};
}

}  // namespace

Profile work_of(const Profile& profile) {
  Profile work{.stages = profile.stages,
               .consumer = profile.consumer,
               .copy = profile.copy,
               .samples = profile.samples,
               .seconds = profile.seconds,
               .start_seconds = profile.start_seconds,
               .threads = profile.threads,
               .cores = profile.cores,
               .ranks = profile.ranks,
               .memory_limit = profile.memory_limit,
               .machine_memory = profile.machine_memory,
               .phrasebook = profile.phrasebook};
  if (work.phrasebook && work.phrasebook->workers > 0)
    count_workers_as_threads(work, work.phrasebook->workers);
  const double in_python = gil_seconds(work);
  for (StageProfile& stage : work.stages) {
    // The consumer may hold the GIL too, but a stage that is marked as blocking has another reason to sleep.
    const double gil_held = in_python + (stage.blocking ? 0 : work.consumer.cpu_seconds);
    if ((stage.takes_gil && gil_held > work.seconds / 2) || (!stage.blocking && held_back_by_gpu(work)))
      stage.asleep_seconds = 0;
  }
  return work;
}

double thread_seconds(const StageProfile& stage) {
  return stage.cpu_seconds + (stage.blocking ? 0 : stage.asleep_seconds);
}

double reader_cpu_seconds(const Profile& work) {
  double seconds = 0;
  for (const StageProfile& stage : work.stages) seconds += stage.cpu_seconds;
  return seconds;
}

double gil_seconds(const Profile& work) {
  double seconds = 0;
  for (const StageProfile& stage : work.stages) seconds += stage.takes_gil ? stage.cpu_seconds : 0;
  return seconds > 1.1 * work.seconds ? 0 : seconds;
}

bool waits_for_storage(const StageProfile& stage) {
  return stage.blocking && stage.asleep_seconds > stage.cpu_seconds;
}

double bytes_per_item(const StageProfile& stage) {
  return static_cast<double>(stage.bytes) / static_cast<double>(std::max<std::uint64_t>(stage.items, 1));
}

Demand serial_demand(const Profile& work) {
  using On = Demand::On;
  const StageProfile& taker = work.consumer;
  const CopyProfile copies = work.copy.value_or(CopyProfile());
  Demand greatest{On::consumer, &taker, taker.cpu_seconds + taker.asleep_seconds - copies.awaited_seconds};
  const auto consider = [&greatest](const Demand& demand) {
    if (demand.seconds > greatest.seconds) greatest = demand;
  };

  for (const StageProfile& stage : work.stages) {
    const double busy = stage.cpu_seconds + stage.asleep_seconds;
    if (waits_for_storage(stage)) {
      consider({On::storage, &stage, busy / std::max(stage.most_calls, 1)});
    } else if (stage.serial) {
      consider({On::one_thread, &stage, busy});
    }
  }
  if (const double seconds = gil_seconds(work); seconds > 0) {
    const auto held = [](const StageProfile& stage) { return stage.takes_gil ? stage.cpu_seconds : 0; };
    consider({On::gil, &*std::ranges::max_element(work.stages, {}, held), seconds});
  }

  consider({On::copy, &taker, copies.seconds});
  // Copies go at the pace of the consumer's work on the GPU once they have to wait for it.
  if (copies.blocked_seconds > copies.awaited_seconds && held_back_by_gpu(work))
    consider({On::consumer_stream, &taker, copies.seconds + copies.blocked_seconds});
  return greatest;
}

Demand greatest_demand(const Profile& work) {
  const Demand serial = serial_demand(work);
  if (work.stages.empty()) return serial;
  const Demand parallel = on_cores(work);
  return parallel.seconds > serial.seconds ? parallel : serial;
}

}  // namespace millstream::detail
