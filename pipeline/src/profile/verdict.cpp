#include "millstream/pipeline/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "millstream/pipeline/detail/scaling.hpp"
#include "profile/advice.hpp"
#include "profile/demand.hpp"
#include "profile/forecast.hpp"
#include "profile/headroom.hpp"

namespace millstream {
namespace {

using detail::Demand;
using detail::rounded_text;
using On = Demand::On;

std::string percent_of(double part, double whole) {
  return fmt::format("{:.0f}%", std::min(100 * part / whole, 100.0));
}

/// A shorter wait is within the noise of a run.
bool consumer_waits(const Profile& work) { return work.waited_seconds() >= work.seconds / 10; }

Demand limit_of(const Profile& work) {
  const Demand greatest = detail::greatest_demand(work);
  if (consumer_waits(work) || greatest.on == On::consumer_stream) return greatest;
  return {On::consumer, &work.consumer, work.seconds - work.waited_seconds()};
}

std::string bottleneck_of(const Demand& limit) {
  if (limit.on == On::storage) return "storage";
  return limit.on == On::copy ? "copy" : limit.stage->name;
}

std::string finding_on_stage(const Demand& limit, const Profile& work) {
  const StageProfile& stage = *limit.stage;
  const double cost = detail::thread_seconds(stage);
  if (cost > 3 * stage.cpu_seconds)
    return fmt::format("it sleeps for {} of its time, and so holds up a thread",
                       percent_of(stage.asleep_seconds, cost));
  if (limit.on == On::one_thread)
    return fmt::format("it runs on one thread, which is busy {} of the time",
                       percent_of(limit.seconds, work.seconds));
  if (stage.takes_gil && detail::gil_seconds(work) > 0.9 * limit.seconds)
    return fmt::format("Python runs one call at a time, and is busy {} of the time",
                       percent_of(detail::gil_seconds(work), work.seconds));
  return fmt::format("it takes {} of the reader's CPU time",
                     percent_of(stage.cpu_seconds, detail::reader_cpu_seconds(work)));
}

std::string finding_on(const Demand& limit, const Profile& work) {
  const StageProfile& stage = *limit.stage;
  const CopyProfile copy = work.copy.value_or(CopyProfile());
  switch (limit.on) {
    case On::consumer:
      return fmt::format("The consumer limits the rate, {} waits for input {} of the time.",
                         consumer_waits(work) ? "though it" : "and",
                         percent_of(work.waited_seconds(), work.seconds));
    case On::consumer_stream:
      return fmt::format("The consumer limits the rate: copies wait for its work on the GPU {} of the time.",
                         percent_of(copy.blocked_seconds, work.seconds));
    case On::copy:
      return fmt::format("The copy to the GPU limits the rate: it is in progress {} of the time.",
                         percent_of(copy.seconds, work.seconds));
    case On::storage:
      return fmt::format(
          "Storage limits the rate: {} waits {:.3g} ms for each item, {} at a time.", stage.name,
          1e3 * stage.asleep_seconds / static_cast<double>(std::max<std::uint64_t>(stage.items, 1)),
          stage.most_calls);
    default:
      return fmt::format("The stage {} limits the rate: {}.", stage.name, finding_on_stage(limit, work));
  }
}

/// For a run that took much longer than its limit demands.
std::string explain_rest(const Demand& limit, const Profile& work) {
  if (detail::idle_start_seconds(work) > (work.seconds - limit.seconds) / 2)
    return fmt::format("Waiting for the first item of a pass took {} of the time.",
                       percent_of(work.start_seconds, work.seconds));
  return fmt::format("That accounts for only {} of the time: {}.", percent_of(limit.seconds, work.seconds),
                     detail::is_cramped(work) ? "the memory limit leaves little room to read ahead"
                                              : "other programs may be using the cores");
}

std::string on_more_cores(const Profile& profile) {
  const auto [steps, stage, seconds, useful_cores] = detail::scaling_of(profile);
  if (steps.back().samples_per_second < detail::least_gain * profile.samples_per_second())
    return "More cores would not help.";
  return fmt::format(
      "Expect about {} {} a second on {} cores, and {} on {}. From about {} cores on, the limit would be {}, "
      "which takes {} us a {}.",
      rounded_text(steps.front().samples_per_second), detail::unit_of(profile), steps.front().cores,
      rounded_text(steps.back().samples_per_second), steps.back().cores,
      rounded_text(std::ceil(useful_cores)), stage, rounded_text(1e6 * seconds),
      detail::unit_of(profile, false));
}

}  // namespace

Verdict verdict(const Profile& profile) {
  if (profile.samples == 0) return {"consumer", {"The consumer has taken no sample."}};
  const Profile work = detail::work_of(profile);
  const Demand limit = limit_of(work);
  Verdict result{bottleneck_of(limit),
                 {fmt::format("The run gave {} {} a second.", rounded_text(work.samples_per_second()),
                              detail::unit_of(work)),
                  finding_on(limit, work)}};
  std::vector<std::string>& sentences = result.sentences;
  if (!consumer_waits(work) && limit.on != On::copy) {
    sentences.emplace_back("A faster reader would gain little.");
    return result;
  }
  if (limit.seconds < 0.7 * work.seconds) sentences.push_back(explain_rest(limit, work));

  auto [advice, remarks] = detail::counsel_for(work);
  for (const Advice& piece : advice) sentences.push_back(piece.sentence);
  if (advice.empty() && remarks.empty()) sentences.emplace_back("No setting of the reader would gain much.");
  sentences.insert(sentences.end(), remarks.begin(), remarks.end());
  // What more cores would do cannot be told from a run that could not use those it had.
  if (!detail::is_cramped(work)) sentences.push_back(on_more_cores(profile));
  result.advice = std::move(advice);
  return result;
}

}  // namespace millstream
