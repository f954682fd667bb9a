#include "profiling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "millstream/pipeline/verdict.hpp"
#include "output/page.hpp"
#include "reading.hpp"

namespace millstream::command {
namespace {

using Seconds = std::chrono::duration<double>;

Profile measure(const Reader<Batch>& batches, const Reading& flags, const Profiling& profiling,
                OpenOptions open, Pictures& pictures) {
  const auto start = std::chrono::steady_clock::now();
  std::uint64_t count = 0;
  const auto is_over = [&] {
    return count == flags.max_batches ||
           (profiling.seconds > 0 && std::chrono::steady_clock::now() - start >= Seconds(profiling.seconds));
  };

  Profile profile;
  pictures.clear();
  open.pass = flags.pass;
  do {
    auto run = batches.open(open);
    for (const Batch& batch : run) {
      batch.columns();  // As with a trainer, this makes the GPU's stream wait for the copy.
      if (!profiling.files.html.empty() && has_pictures(batch.host()))
        add_pictures(batch.host(), Subject::most_pictures, pictures);
      std::this_thread::sleep_for(Seconds(profiling.step_ms / 1e3));
      ++count;
      if (is_over()) break;
    }
    profile += run.profile();
    if (profile.samples == 0) throw_no_sample();
  } while (++open.pass - flags.pass < flags.passes && !is_over());
  return profile;
}

void add_sweep(Report& report, const std::vector<Profile>& profiles) {
  std::vector<Report::Trial> trials;
  std::string table =
      fmt::format("\n{:>7}{:>12}{:>12}  {}\n", "threads", "samples/s", "expected", "bottleneck");
  for (const Profile& profile : profiles) {
    const Report::Trial& trial = trials.emplace_back(
        Report::Trial{profile.threads, profile.samples_per_second(),
                      expected_rate(profiles.front(), std::min(profile.threads, profile.cores)),
                      verdict(profile).bottleneck});
    table += fmt::format("{:>7}{:>12.0f}{:>12.0f}  {}\n", trial.threads, trial.rate, trial.expected_rate,
                         trial.bottleneck);
  }
  report.add("sweep", std::move(trials)).add_text(table);
}

}  // namespace

void add_profile(Report& report, const Profile& profile) {
  const auto [bottleneck, sentences] = verdict(profile);
  std::vector<StageProfile> stages = profile.stages;
  stages.push_back(profile.consumer);
  report.add("bottleneck", bottleneck).add("verdict", sentences).add("stages", std::move(stages));
  if (profile.copy) report.add("copy", *profile.copy);
}

Report profile_all(const Reader<Batch>& batches, const Reading& flags, const Profiling& profiling,
                   const Common& common) {
  OpenOptions open = common.open();
  open.timeline = profiling.files.wanted();
  profiling.files.expect_writable();
  Pictures pictures;
  if (common.cache) {
    log("Reading one pass to fill the cache.");
    auto run = batches.open(open);
    for (auto batch = run.begin(); batch != run.end();) ++batch;
  } else if (profiling.threads.size() > 1) {
    measure(batches, flags, profiling, open,
            pictures);  // Or else only the first trial would meet cold files.
  }

  std::vector<Profile> profiles;
  profiles.reserve(profiling.threads.size());
  for (const int threads : profiling.threads) {
    open.threads = threads;
    profiles.push_back(common.advisable(measure(batches, flags, profiling, open, pictures)));
  }

  const Profile& last = profiles.back();
  Report report;
  report.add_rate(last.samples, last.seconds)
      .add("batches", last.consumer.items)
      .add("skipped", last.skipped)
      .add("device", to_string(flags.target()));
  add_profile(report, last);
  report.add_text('\n' + to_string(last));
  if (profiles.size() > 1) add_sweep(report, profiles);
  profiling.files.save({"A reader's profile", profiling.input, last, std::move(pictures)});
  return report;
}

}  // namespace millstream::command
