#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <optional>

#include "commands.hpp"
#include "lists.hpp"
#include "millstream/trainer/checkpoint.hpp"
#include "progress.hpp"
#include "training.hpp"

namespace millstream::command {
namespace {

namespace fs = std::filesystem;

TrainerOptions trainer_options(const Train& flags, std::uint64_t samples, const Ocr& ocr) {
  const auto batches = static_cast<std::int64_t>((samples + flags.batch_size - 1) / flags.batch_size);
  TrainerOptions options{.optimizer = Adam{.rate = flags.learning_rate}, .evaluator = ocr.evaluator()};
  if (flags.optimizer == "momentum") {
    options.optimizer = Momentum{flags.learning_rate, flags.momentum.value_or(Momentum().momentum)};
  } else {
    detail::require(!flags.momentum, "--momentum needs --optimizer momentum");
  }
  if (flags.schedule == "cosine") options.schedule = cosine_schedule(flags.passes * batches);
  return options;
}

}  // namespace

Report run(const Train& flags, const Common& common) {
  const SurveyedList training(flags.train, common);
  const auto testing =
      flags.test.empty() ? std::nullopt : std::make_optional<SurveyedList>(flags.test, common);
  const bool building = flags.dict.empty() || !fs::exists(flags.dict);
  Ocr ocr(building ? LabelDictionary(training.symbols) : LabelDictionary::load(flags.dict), flags.model,
          common.network());
  Trainer trainer(ocr.network(), trainer_options(flags, training.count, ocr));
  // A bad test image should not wait for the end of the first pass to be found.
  if (testing)
    std::ranges::for_each(ocr.batches(testing->words, flags.batch_size).open(common.open()),
                          [](const Batch&) {});

  // Nothing is written until every flag has proved sound.
  const fs::path checkpoint = claim_run_folder(flags.out);
  if (building && !flags.dict.empty()) ocr.dictionary().save(flags.dict);
  log(fmt::format("{} a dictionary of {} entries.", building ? "Built" : "Loaded", ocr.dictionary().size()));
  training.warn_of_unknown_symbols(ocr.dictionary());
  if (testing) testing->warn_of_unknown_symbols(ocr.dictionary());
  log(fmt::format("Training on {} images, at {} frames each, on {}.", training.count, ocr.frames(),
                  to_string(ocr.network().scope().device())));

  Progress progress(flags.passes, training.count, flags.log_period);
  Scores trained;
  Scores tested;
  const auto on_event = [&](const Event& event) {
    if (const auto* batch = std::get_if<EndIteration>(&event)) progress.update(*batch);
    const auto* end = std::get_if<EndPass>(&event);
    if (end == nullptr) return;

    trained = end->scores;
    ocr.save(checkpoint);
    if (end->pass == 0 && trained.left_out > 0) progress.say(left_out_warning(trained, ocr));
    progress.say(fmt::format("pass {}/{}, train: {}", end->pass + 1, flags.passes, describe(trained)));
    if (!testing) return;
    tested =
        test(ocr.network(), ocr.batches(testing->words, flags.batch_size), ocr.evaluator(), common.open());
    if (end->pass == 0 && tested.left_out > 0) progress.say(left_out_warning(tested, ocr));
    progress.say(fmt::format("pass {}/{}, test:  {}", end->pass + 1, flags.passes, describe(tested)));
  };
  const Profile input =
      trainer.train(ocr.batches(training.words, flags.batch_size, flags.shuffle, common.cache), flags.passes,
                    common.open(), on_event);

  Report report;
  report.add("checkpoint", checkpoint.native()).add_digest("weights_digest", weights_digest(ocr.network()));
  report.add("scored_on", testing ? "test" : "train").add_scores(testing ? tested : trained);
  report.add("left_out", trained.left_out).add("skipped", input.skipped);
  report_pace(input, progress.samples(), report);
  return report;
}

}  // namespace millstream::command
