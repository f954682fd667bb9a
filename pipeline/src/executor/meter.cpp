#include "executor/meter.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <ctime>

namespace millstream::detail {
namespace {

std::chrono::nanoseconds thread_cpu() {
  timespec cpu{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu);
  return std::chrono::seconds(cpu.tv_sec) + std::chrono::nanoseconds(cpu.tv_nsec);
}

Instant::Switches thread_switches() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return {usage.ru_nvcsw, usage.ru_nivcsw};
}

/// Time off the core is no fault of a stage that was preempted, so it is shared out by the kinds of switch.
double share_asleep(Instant::Switches start, Instant::Switches end) {
  const auto sleeps = static_cast<double>(end.sleeps - start.sleeps);
  return sleeps > 0 ? sleeps / (sleeps + static_cast<double>(end.preemptions - start.preemptions)) : 0;
}

}  // namespace

Instant Instant::now() { return {Clock::now(), thread_cpu(), thread_switches()}; }

Instant Meter::charge(Instant start, std::size_t calls) {
  Instant end{Clock::now(), thread_cpu(), start.switches};
  const double wall = seconds_between(start.wall, end.wall);
  const double cpu = std::chrono::duration<double>(end.cpu - start.cpu).count();
  if (wall - cpu > 10e-6) end.switches = thread_switches();
  const double asleep = (wall - cpu) * share_asleep(start.switches, end.switches);

  uncounted_seconds += cpu + asleep;
  cpu_seconds += cpu;
  asleep_seconds += asleep;
  // Shorter waits cost less than a change of thread.
  const bool waited = asleep > 30e-6 * static_cast<double>(calls);
  if (calls > 0) waiting = 0.75 * waiting + (waited ? 0.25 : 0);
  return end;
}

void Meter::count(const Chunk& chunk) {
  bytes += chunk.bytes;
  items += chunk.tags.size();
  raise_to(largest_chunk, chunk.bytes);
  if (chunk.tags.empty()) return;
  ++chunks;
  hits +=
      std::ranges::count_if(chunk.tickets, [](const Ticket& ticket) { return ticket.found.data != nullptr; });
  const auto slots = static_cast<double>(chunk.tags.size());
  // Another thread may have counted this chunk's time with its own. Taking the stage to be free would give it
  // thousands of slow samples in one chunk.
  if (const double seconds = uncounted_seconds.exchange(0); seconds > 0) seconds_per_slot = seconds / slots;
  bytes_per_slot = chunk.bytes / chunk.tags.size();
}

StageProfile Meter::profile(const std::string& name) const {
  return {.name = name,
          .items = items,
          .bytes = bytes,
          .cpu_seconds = cpu_seconds,
          .asleep_seconds = asleep_seconds,
          .memory = largest_chunk,
          .most_calls = most_running,
          .chunks = chunks};
}

}  // namespace millstream::detail
