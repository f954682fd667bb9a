#include "millstream/pipeline/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "millstream/pipeline/error.hpp"
#include "profile/demand.hpp"

namespace millstream {
namespace {

using detail::Demand;
using detail::greatest_demand;
using On = Demand::On;

// A smaller gain, or a shorter wait, is within the noise of a run.
constexpr double worth_telling = 0.1;

/// The rate if the greatest demand were `changed`. Time that no demand explains grows and shrinks with it.
double rate_under(const Demand& changed, const Profile& profile) {
  const Demand measured = greatest_demand(profile, profile.threads, profile.cores);
  return profile.samples_per_second() * (changed.seconds > 0 ? measured.seconds / changed.seconds : 1);
}

/// To three digits, as in "26,400".
std::string rate_text(double rate) {
  if (rate < 1000) return fmt::format("{:.{}f}", rate, rate < 100 ? 1 : 0);
  return fmt::format("{}", fmt::group_digits(std::llround(std::stod(fmt::format("{:.3g}", rate)))));
}

std::string percent_of(double part, double whole) {
  return fmt::format("{:.0f}%", std::min(100 * part / whole, 100.0));
}

double reader_cpu_seconds(const Profile& profile) {
  double seconds = 0;
  for (const StageProfile& stage : profile.stages) seconds += stage.cpu_seconds;
  return seconds;
}

bool consumer_waits(const Profile& profile) {
  return profile.waited_seconds() >= worth_telling * profile.seconds;
}

Demand limit_of(const Profile& profile) {
  const Demand greatest = greatest_demand(profile, profile.threads, profile.cores);
  if (consumer_waits(profile) || greatest.on == On::consumer_stream) return greatest;
  return {On::consumer, &profile.consumer, profile.seconds - profile.waited_seconds()};
}

/// A finding, and its advice.
struct Diagnosis {
  std::string bottleneck;
  std::string finding;
  std::string advice;
};

Diagnosis diagnose_stage(const Demand& limit, const Profile& profile) {
  const StageProfile& stage = *limit.stage;
  const double cost = detail::thread_seconds(stage, profile);
  if (cost > 4 * stage.cpu_seconds) {
    return {
        stage.name,
        fmt::format("The stage {} limits the rate: it sleeps for {} of its time, and so holds up a thread.",
                    stage.name, percent_of(stage.asleep_seconds, cost)),
        "Mark it as Blocking::always, so that it waits on threads of its own."};
  }
  if (limit.on == On::one_thread) {
    return {stage.name,
            fmt::format("The stage {} limits the rate: it runs on one thread, which is busy {} of the time.",
                        stage.name, percent_of(limit.seconds, profile.seconds)),
            "Move its work into a map, which is parallel, or divide its input among several sources."};
  }
  return {stage.name,
          fmt::format("The stage {} limits the rate: it takes {} of the reader's CPU time.", stage.name,
                      percent_of(stage.cpu_seconds, reader_cpu_seconds(profile))),
          "Give that stage less to do."};
}

Diagnosis diagnose(const Demand& limit, const Profile& profile) {
  const StageProfile& stage = *limit.stage;
  const CopyProfile copy = profile.copy.value_or(CopyProfile());
  const char* to_consumer = "A faster reader would gain little: speed up the consumer's step.";
  switch (limit.on) {
    case On::consumer:
      return {"consumer",
              fmt::format("The consumer limits the rate, {} waits for input {} of the time.",
                          consumer_waits(profile) ? "though it" : "and",
                          percent_of(profile.waited_seconds(), profile.seconds)),
              consumer_waits(profile) ? "Speed up its step first." : to_consumer};
    case On::consumer_stream:
      return {"consumer",
              fmt::format("The consumer limits the rate: copies wait for its work on the GPU {} of the time.",
                          percent_of(copy.blocked_seconds, profile.seconds)),
              to_consumer};
    case On::copy:
      return {"copy",
              fmt::format("The copy to the GPU limits the rate: it is in progress {} of the time.",
                          percent_of(copy.seconds, profile.seconds)),
              "Send fewer bytes, such as uint8 pixels that become floats on the GPU, or fewer and larger "
              "batches."};
    case On::storage:
      return {"storage",
              fmt::format(
                  "Storage limits the rate: {} waits {:.3g} ms for each item, {} at a time.", stage.name,
                  1e3 * stage.asleep_seconds / static_cast<double>(std::max<std::uint64_t>(stage.items, 1)),
                  stage.most_calls),
              stage.serial ? "Move the data to faster storage, or read several parts of it at once."
                           : "Move the data to faster storage, or pack small files into tar shards."};
    default:
      return diagnose_stage(limit, profile);
  }
}

/// Then cache misses and the allocator's locks, which one core does not show, are much of the work.
bool has_tiny_samples(const Profile& profile) {
  double cpu = 0;
  for (const StageProfile& stage : profile.stages) cpu += stage.cpu_seconds;
  return cpu < 5e-6 * static_cast<double>(profile.samples);
}

void add_expectations(const Profile& profile, std::vector<std::string>& sentences) {
  const double better = (1 + worth_telling) * profile.samples_per_second();
  const int cores = 2 * std::min(profile.threads, profile.cores);
  if (const double rate = expected_rate(profile, cores); rate > better) {
    sentences.push_back(fmt::format("Expect about {} samples a second on {} cores, and {} on {}.",
                                    rate_text(rate), cores, rate_text(expected_rate(profile, 2 * cores)),
                                    2 * cores));
    if (has_tiny_samples(profile))
      sentences.emplace_back(
          "That is an upper bound: samples this cheap cost more once they cross between cores.");
  } else {
    sentences.emplace_back("More cores would not help the reader.");
  }
  if (const auto rate = expected_rate_with_cache(profile); rate && *rate > better) {
    const StageProfile& last =
        *std::ranges::find(profile.stages.rbegin(), profile.stages.rend(), true, &StageProfile::cacheable);
    sentences.push_back(fmt::format(
        "A cache after {} would give later passes at most {} a second, for {:.3g} kB a sample.", last.name,
        rate_text(*rate), static_cast<double>(last.bytes) / 1e3 / static_cast<double>(last.items)));
  }
}

/// For a run that took much longer than its limit demands.
std::string explain_rest(const Demand& limit, const Profile& profile) {
  if (profile.start_seconds > (profile.seconds - limit.seconds) / 2) {
    return fmt::format(
        "Waiting for the first item of a pass took {} of the time; longer passes or a smaller shuffle would "
        "lessen that.",
        percent_of(profile.start_seconds, profile.seconds));
  }
  return fmt::format(
      "The limit accounts for only {} of the time: other programs may be using the cores, or the memory "
      "limit "
      "may allow little reading ahead.",
      percent_of(limit.seconds, profile.seconds));
}

}  // namespace

double expected_rate(const Profile& profile, int cores) {
  detail::require(cores > 0, "expected_rate: there must be at least one core");
  return rate_under(greatest_demand(profile, cores, cores), profile);
}

std::optional<double> expected_rate_with_cache(const Profile& profile) {
  if (std::ranges::none_of(profile.stages, &StageProfile::cacheable)) return std::nullopt;
  Profile cached = profile;
  for (StageProfile& stage : cached.stages) {
    if (stage.cacheable) stage.cpu_seconds = stage.asleep_seconds = 0;
  }
  return rate_under(greatest_demand(cached, profile.threads, profile.cores), profile);
}

Verdict verdict(const Profile& profile) {
  if (profile.samples == 0) return {"consumer", {"The consumer has taken no sample."}};
  const Demand limit = limit_of(profile);
  const auto [bottleneck, finding, advice] = diagnose(limit, profile);
  Verdict result{bottleneck,
                 {fmt::format("The run gave {} samples a second.", rate_text(profile.samples_per_second())),
                  finding, advice}};
  if (limit.on != On::consumer && limit.on != On::consumer_stream)
    add_expectations(profile, result.sentences);
  if (limit.seconds < 0.7 * profile.seconds) result.sentences.push_back(explain_rest(limit, profile));
  return result;
}

}  // namespace millstream
