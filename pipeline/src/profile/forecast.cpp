#include "profile/forecast.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "millstream/pipeline/detail/phrasebook.hpp"
#include "millstream/pipeline/detail/scaling.hpp"
#include "millstream/pipeline/error.hpp"
#include "millstream/pipeline/verdict.hpp"
#include "profile/demand.hpp"
#include "profile/headroom.hpp"

namespace millstream {
namespace detail {
namespace {

double passes_of(const Profile& work) {
  if (work.stages.empty()) return 1;
  const StageProfile& source = work.stages.front();
  const std::uint64_t length = std::max<std::uint64_t>(source.pass_items.value_or(source.items), 1);
  return std::max(1.0, std::ceil(static_cast<double>(source.items) / static_cast<double>(length)));
}

double rate_on(const Profile& work, int cores) {
  Profile changed = work;
  changed.threads = changed.cores = cores;
  return rate_after(work, changed);
}

}  // namespace

// At best, serial work overlaps with all the rest, and the greatest demand is all that counts. At worst it
// overlaps with none, which is Amdahl's law. Runs are found about midway.
double modelled_seconds(const Profile& work) {
  const double best = greatest_demand(work).seconds;
  double serial = work.consumer.cpu_seconds + gil_seconds(work);
  for (const StageProfile& stage : work.stages) serial += stage.serial ? stage.cpu_seconds : 0;
  const double parallel = reader_cpu_seconds(work) + work.consumer.cpu_seconds - serial;
  const double worst = serial + parallel / std::min(work.threads, work.cores);
  return (best + std::max(best, worst)) / 2;
}

double idle_start_seconds(const Profile& work) {
  const double per_item = work.seconds / static_cast<double>(std::max<std::uint64_t>(work.consumer.items, 1));
  // The first item has to be made like any other, while the threads are busy with the second too.
  const double idle = std::min(work.start_seconds - 2 * passes_of(work) * per_item,
                               work.seconds - greatest_demand(work).seconds);
  return idle > work.seconds / 10 ? idle : 0;
}

double rate_after(const Profile& work, const Profile& changed) {
  const double start = idle_start_seconds(work);
  const double modelled = modelled_seconds(work);
  if (modelled <= 0) return work.samples_per_second();
  // Time that the model does not explain is taken to grow and shrink with the rest, unless a lack of memory
  // that is now mended explains it.
  const double scale =
      changed.memory_limit > work.memory_limit && is_cramped(work) ? 1 : (work.seconds - start) / modelled;
  const double seconds = std::max(scale * modelled_seconds(changed), greatest_demand(changed).seconds);
  return static_cast<double>(work.samples) / (seconds + std::min(start, changed.start_seconds));
}

Scaling scaling_of(const Profile& profile) {
  const Profile work = work_of(profile);
  const Demand serial = serial_demand(work);
  Scaling scaling{.serial_stage = serial.on == Demand::On::copy ? "copy" : serial.stage->name};
  for (const int factor : {2, 8})
    scaling.steps.push_back({factor * work.cores, rate_on(work, factor * work.cores)});
  if (serial.seconds > 0 && work.samples > 0) {
    scaling.serial_seconds_per_sample = serial.seconds / static_cast<double>(work.samples);
    scaling.useful_cores =
        std::max(1.0, (reader_cpu_seconds(work) + work.consumer.cpu_seconds) / serial.seconds);
  }
  return scaling;
}

const char* unit_of(const Profile& profile, bool plural) {
  if (profile.phrasebook && profile.phrasebook->workers > 0) return plural ? "batches" : "batch";
  return plural ? "samples" : "sample";
}

std::string rounded_text(double number) {
  if (number < 999.5) return fmt::format("{:.3g}", number);
  return fmt::format("{}", fmt::group_digits(std::llround(std::stod(fmt::format("{:.2e}", number)))));
}

}  // namespace detail

double expected_rate(const Profile& profile, int cores) {
  detail::require(cores > 0, "expected_rate: there must be at least one core");
  return detail::rate_on(detail::work_of(profile), cores);
}

}  // namespace millstream
