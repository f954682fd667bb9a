#include "profile/advice.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <span>

#include "millstream/pipeline/detail/bytes.hpp"
#include "millstream/pipeline/detail/cores.hpp"
#include "millstream/pipeline/detail/phrasebook.hpp"
#include "profile/cache_plan.hpp"
#include "profile/demand.hpp"
#include "profile/describe.hpp"
#include "profile/forecast.hpp"
#include "profile/headroom.hpp"

namespace millstream::detail {
namespace {

const Phrasebook& phrasebook_of(const Profile& work) {
  static const Phrasebook cpp{
      .threads = {".threads = {n}", "open the run with {code}"},
      .memory = {".memory = {n}ULL << 20", "open the run with {code}"},
      .cache = {"| ms::cache()", "put {code} after {stage}"},
      .cache_of_files = {"| ms::read_file() | ms::cache()", "read the files with {code}"},
      .shuffle = {"ms::shuffle({n})", "shuffle less thoroughly with {code}"},
      .blocking = {".blocking = ms::Blocking::always", "give {stage} the option {code}"},
      .parallel_filter = {"| ms::map(judge)",
                          "leave the filter only to read what {code} works out before it"}};
  return work.phrasebook ? *work.phrasebook : cpp;
}

/// A phrase with its blanks filled in.
Phrase spelt(const Phrase& phrase, std::uint64_t number, const std::string& stage = {}) {
  const std::string code = fmt::format(fmt::runtime(phrase.code), fmt::arg("n", number));
  return {code, fmt::format(fmt::runtime(phrase.instruction), fmt::arg("code", fmt::format("`{}`", code)),
                            fmt::arg("stage", stage))};
}

std::string bytes_text(double bytes) {
  const char* unit = "kMGT";
  for (bytes /= 1000; bytes >= 999.5 && *unit != 'T'; ++unit) bytes /= 1000;
  return fmt::format("{} {}B", rounded_text(bytes), *unit);
}

/// Gives the work an ample limit, if the program and the machine allow that.
bool raise_limit(Profile& changed) {
  const std::size_t limit = ample_limit(changed);
  if (phrasebook_of(changed).memory.code.empty() || limit > changed.machine_memory / 4 * 3) return false;
  changed.memory_limit = limit;
  for (StageProfile& stage : changed.stages) {
    // A tight limit makes chunks small, and each stage then pays this much for every one.
    const double seconds_per_chunk = stage.serial ? 3e-6 : 1.7e-6;
    stage.cpu_seconds -= std::min(stage.cpu_seconds, seconds_per_chunk * static_cast<double>(stage.chunks));
    if (!stage.serial && waits_for_storage(stage)) stage.most_calls = most_waiting_calls;
  }
  return true;
}

class Adviser {
 public:
  explicit Adviser(const Profile& work) : work_(&work), words_(&phrasebook_of(work)) {}

  Counsel counsel() && {
    if (is_cramped(*work_)) consider({}, *work_);
    try_threads();
    if (const auto plan = CachePlan::best_new(*work_)) try_new_cache(*plan);
    if (const auto plan = CachePlan::missing(*work_); plan && !plan->is_on_disk()) try_larger_cache(*plan);
    for (std::size_t index = 0; index < work_->stages.size(); ++index) {
      try_blocking(index);
      try_parallel_filter(index);
      try_smaller_shuffle(index);
    }
    std::ranges::sort(counsel_.advice, std::greater(), &Advice::expected_samples_per_second);
    return std::move(counsel_);
  }

 private:
  bool helps(double rate) const { return rate > least_gain * work_->samples_per_second(); }

  /// Advises the steps that lead to `changed`, with a higher memory limit if that needs one. False if the
  /// limit cannot be had.
  bool consider(std::vector<Phrase> steps, Profile changed, const std::string& proviso = {}) {
    if (std::ranges::any_of(steps, &std::string::empty, &Phrase::code)) return true;
    if (is_cramped(changed)) {
      if (!raise_limit(changed)) return false;
      steps.push_back(spelt(words_->memory, changed.memory_limit >> 20U));
    }
    const double rate = rate_after(*work_, changed);
    if (steps.empty() || !helps(rate)) return true;
    Advice& advice = counsel_.advice.emplace_back(Advice{.expected_samples_per_second = rate});
    for (const Phrase& step : steps) {
      advice.change += fmt::format("{}{}", advice.change.empty() ? "" : "\n", step.code);
      advice.sentence += fmt::format("{}, ", step.instruction);
    }
    advice.sentence +=
        fmt::format("and expect about {} {} a second{}.", rounded_text(rate), unit_of(*work_), proviso);
    advice.sentence[0] = static_cast<char>(std::toupper(advice.sentence[0]));
    return true;
  }

  void try_threads() {
    // The cores that one rank leaves alone are those of the others.
    if (work_->threads >= work_->cores || ranks_on_this_machine() > 1) return;
    Profile changed = *work_;
    changed.threads = changed.cores;
    consider({spelt(words_->threads, changed.threads)}, changed);
  }

  void try_new_cache(const CachePlan& plan) {
    const std::string& stage = plan.stage().name;
    const Phrase step = spelt(stage == "read_file" ? words_->cache_of_files : words_->cache, 0, stage);
    const Profile full = plan.holding(plan.samples());
    const double rate = rate_after(*work_, full);
    if (step.code.empty() || !helps(rate)) return;

    const std::string size = bytes_text(plan.samples() * plan.sample_bytes());
    if (!plan.knows_pass()) {
      counsel_.remarks.push_back(
          is_cramped(full)
              ? fmt::format("A cache would take more than {}. Profile a whole pass to learn what it needs.",
                            size)
              : fmt::format("A cache has room for {} samples. If a pass has no more, {}, and expect about {} "
                            "samples a second in later passes.",
                            rounded_text(std::floor(plan.room())), step.instruction, rounded_text(rate)));
      return;
    }
    if (!consider({step}, full, fmt::format(" in later passes, from a cache of {}", size)))
      counsel_.remarks.push_back(
          fmt::format("A cache of the whole pass would take {}, which does not fit.", size));
    if (plan.room() >= plan.samples()) return;
    if (const Profile part = plan.holding(plan.room()); !is_cramped(part)) {
      consider({step}, part,
               fmt::format(" in later passes, with {:.0f}% of the samples cached",
                           100 * plan.room() / plan.samples()));
    }
  }

  void try_larger_cache(const CachePlan& plan) {
    if (!plan.knows_pass()) return;
    const Profile full = plan.holding(plan.samples());
    if (plan.room() < plan.samples()) {
      consider({}, full, " in later passes, once the cache holds every sample");
    } else if (const double rate = rate_after(*work_, full); helps(rate) && !is_cramped(full)) {
      counsel_.remarks.push_back(
          fmt::format("The cache was still filling. Expect about {} samples a second once it is full.",
                      rounded_text(rate)));
    }
  }

  void try_blocking(std::size_t index) {
    const StageProfile& stage = work_->stages[index];
    if (stage.blocking || stage.asleep_seconds <= 2 * stage.cpu_seconds || stage.name == "batch") return;
    Profile changed = *work_;
    changed.stages[index].blocking = true;
    changed.stages[index].most_calls = stage.serial ? 1 : most_waiting_calls;
    consider({spelt(words_->blocking, 0, stage.name)}, changed,
             stage.serial
                 ? ""
                 : fmt::format(", if what it waits for can serve {} calls at once", most_waiting_calls));
  }

  void try_parallel_filter(std::size_t index) {
    const StageProfile& stage = work_->stages[index];
    // A cheaper test would cost as much again to read from a map's result.
    if (stage.name != "filter" || !stage.serial || index == 0 ||
        stage.cpu_seconds < 2e-6 * static_cast<double>(work_->stages[index - 1].items))
      return;
    Profile changed = *work_;
    changed.stages[index].serial = false;
    consider({spelt(words_->parallel_filter, 0)}, changed);
  }

  /// While a shuffle fills, all that comes after it stands idle.
  void try_smaller_shuffle(std::size_t index) {
    const StageProfile& shuffle = work_->stages[index];
    if (shuffle.name != "shuffle" || index == 0) return;
    // Smaller items are the likes of files' names, whose listing is awaited whatever follows it.
    const StageProfile& input = work_->stages[index - 1];
    if (bytes_per_item(input) < 1000 || !input.pass_items || !shuffle.pass_items) return;
    if (shuffle.items < std::max<std::uint64_t>(*shuffle.pass_items, 1)) return;  // No pass was whole.

    const std::size_t first = start_of_branch(work_->stages, index);
    Profile filling = *work_;
    filling.stages = {work_->stages.begin() + static_cast<std::ptrdiff_t>(first),
                      work_->stages.begin() + static_cast<std::ptrdiff_t>(index)};
    filling.consumer = {};
    const double pass_bytes =
        (bytes_per_item(input) + slot_overhead) * static_cast<double>(*input.pass_items);
    const double held = std::min(1.0, static_cast<double>(shuffle.reserved) / std::max(pass_bytes, 1.0));
    const double start = idle_start_seconds(*work_);
    if (held < 0.2 || held * greatest_demand(filling).seconds < start / 2) return;
    if (gil_seconds(filling) > start / 4) return;  // A consumer in Python could not work alongside.

    const double pass = static_cast<double>(work_->samples) * static_cast<double>(*shuffle.pass_items) /
                        static_cast<double>(shuffle.items);
    const double size = std::pow(10, std::floor(std::log10(pass / 20)));
    if (size < 10) return;
    Profile changed = *work_;
    changed.start_seconds = start * size / (held * pass);
    consider({spelt(words_->shuffle, static_cast<std::uint64_t>(size))}, changed);
  }

  const Profile* work_;
  const Phrasebook* words_;
  Counsel counsel_;
};

}  // namespace

Counsel counsel_for(const Profile& work) { return Adviser(work).counsel(); }

}  // namespace millstream::detail
