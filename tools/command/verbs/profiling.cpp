#include "profiling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "millstream/command/log.hpp"
#include "millstream/command/shared_flags.hpp"
#include "millstream/pipeline/verdict.hpp"
#include "output/profile_files.hpp"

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
  std::vector<Json> trials;
  trials.reserve(profiles.size());
  std::string table =
      fmt::format("\n{:>7}{:>12}{:>12}  {}\n", "threads", "samples/s", "expected", "bottleneck");
  for (const Profile& profile : profiles) {
    const double rate = profile.samples_per_second();
    const double expected = expected_rate(profiles.front(), std::min(profile.threads, profile.cores));
    const std::string bottleneck = verdict(profile).bottleneck;
    trials.push_back({{"threads", profile.threads},
                      {"samples_per_second", rate},
                      {"expected_samples_per_second", expected},
                      {"bottleneck", bottleneck}});
    table += fmt::format("{:>7}{:>12.0f}{:>12.0f}  {}\n", profile.threads, rate, expected, bottleneck);
  }
  report.add_json("sweep", trials).add_text(table);
}

void settle_profiling(Flags& flags, Reading& reading, Profiling& profiling) {
  if (flags["--passes"].given()) {
    if (!flags["--seconds"].given()) profiling.seconds = 0;
  } else if (profiling.seconds > 0) {
    reading.passes = UINT64_MAX;
  }
  std::ranges::replace(profiling.threads, 0, available_cores());
  flags.common().threads = std::ranges::max(profiling.threads);
  const auto input = std::ranges::find_if(flags.all(), &Flag::is_positional);
  if (input != flags.all().end() && input->given()) profiling.input = input->values().front();
}

}  // namespace

void throw_no_sample() {
  throw Error("the input holds no sample",
              "for images, a folder is searched, but name tar shards one by one, or by a pattern");
}

void add_profiling(Flags& flags, Reading& reading, Profiling& profiling) {
  flags.describe(
      "The command reads pass after pass for a few seconds, and prints where each stage's time went. It then "
      "names the bottleneck, and advises the flags that it expects to gain at least 15%. With --cache, one "
      "whole pass fills the cache first, so the report describes later passes.");
  flags.describe_result(
      "With --json, the result has `samples`, `seconds`, `samples_per_second`, `batches`, `skipped`, "
      "`device` and the keys of a profile, such as `bottleneck`, `advice` and `stages`. With several numbers "
      "in --threads, `sweep` gives each trial's `threads`, `samples_per_second`, "
      "`expected_samples_per_second` and `bottleneck`.");
  flags.list_under("Measuring");
  flags["--passes"]
      .help(
          "Reads this many passes, in place of reading for --seconds. One pass over files that the page "
          "cache does not hold shows the speed of the storage.")
      .shown_default("")
      .under("Measuring");
  flags.real("--seconds", profiling.seconds, "Sets how long each trial reads. With 0, there is no limit.")
      .within(0, 1e6);
  flags
      .real("--step-ms", profiling.step_ms,
            "Sleeps for this many milliseconds after each batch, to stand in for a training step.")
      .within(0, 1e6);
  flags
      .numbers("--threads", profiling.threads,
               "Sets the number of threads, where 0 is one for each available core. Several numbers are "
               "tried in turn, after a trial to warm up, and each rate is shown beside the rate expected "
               "from the first. The rest of the report describes the last trial.",
               {0, 1024})
      .in_one_word();
  flags.list_under("");
  add_profile_files(flags, profiling.files);
  flags.once_parsed([&flags, &reading, &profiling] { settle_profiling(flags, reading, profiling); });
}

Report profile_all(const Reader<Batch>& batches, const Reading& flags, const Profiling& profiling,
                   const Common& common) {
  OpenOptions open = common.open();
  open.timeline = profiling.files.wanted();
  expect_writable(profiling.files);
  std::vector<std::string> skips;
  note_first_skips(open, skips);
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
    profiles.push_back(measure(batches, flags, profiling, open, pictures));
  }

  const Profile& last = profiles.back();
  Report report;
  report.add_rate(last.samples, last.seconds)
      .add("batches", last.consumer.items)
      .add("skipped", last.skipped)
      .add("device", to_string(flags.target()))
      .add_profile(last)
      .add_text('\n' + to_string(last));
  if (profiles.size() > 1) add_sweep(report, profiles);
  save_profile(
      profiling.files,
      {"A reader's profile", profiling.input, last, std::move(pictures), {}, common.invocation, skips});
  return report;
}

}  // namespace millstream::command
