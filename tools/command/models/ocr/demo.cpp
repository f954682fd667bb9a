#include <fmt/format.h>

#include <filesystem>
#include <unordered_set>

#include "millstream/command/log.hpp"
#include "millstream/pipeline.hpp"
#include "millstream/pipeline/detail/folder_lock.hpp"
#include "millstream/trainer/run_folder.hpp"
#include "ocr.hpp"
#include "ocr_flags.hpp"
#include "output/progress.hpp"
#include "training/pace.hpp"

namespace millstream::command {
namespace {

struct Demo {
  std::string out;
  std::vector<std::filesystem::path> fonts = default_fonts();
};

using Word = Example<Image, std::string>;

constexpr std::int64_t test_words = 1000;
constexpr std::int64_t words_per_pass = 8000;
constexpr std::int64_t demo_passes = 4;
constexpr std::int64_t demo_batch_size = 16;
// The passes take a fraction of this on two cores. Only a much slower machine is cut short.
constexpr double most_seconds = 115;

OcrSettings small_model() {
  return {.image = {.width = 96, .height = 24, .interpolation = Interpolation::area, .antialias = false},
          .architecture = {.filters = {16, 32, 64}, .convolutions = 1, .hidden = 64}};
}

std::vector<Word> hold_out(const Demo& flags, OpenOptions open) {
  open.pass = demo_passes;  // One that training never reaches.
  std::vector<Word> words;
  for (Word& word : rendered_words({.fonts = flags.fonts, .count = test_words}).open(open))
    words.push_back(std::move(word));
  return words;
}

/// Each pass renders new words. Short strings recur by chance, so those that are held out are removed.
Reader<Word> all_but(const std::vector<Word>& held_out, const Demo& flags) {
  std::unordered_set<std::string> labels;
  for (const Word& word : held_out) labels.insert(word.label);
  return rendered_words({.fonts = flags.fonts, .count = words_per_pass}) |
         filter([labels](const Word& word) { return !labels.contains(word.label); });
}

void train_demo(Ocr& ocr, const Reader<Word>& words, const Common& common, Report& report) {
  Trainer trainer(ocr.network(), {.optimizer = Adam{.rate = 3e-3},
                                  .schedule = cosine_schedule(demo_passes * words_per_pass / demo_batch_size),
                                  .evaluator = ocr.evaluator()});
  Progress progress(demo_passes, words_per_pass, 250);
  const Profile input =
      trainer.train(ocr.batches(words, demo_batch_size), demo_passes, common.open(), [&](const Event& event) {
        if (const auto* batch = std::get_if<EndIteration>(&event)) {
          progress.update(*batch);
          if (progress.seconds() < most_seconds) return;
          progress.say("The demo's time is up, so training stops early.");
          trainer.stop();
        } else if (const auto* end = std::get_if<EndPass>(&event)) {
          progress.say(fmt::format("pass {}/{}: {}", end->pass + 1, demo_passes, describe(end->scores)));
        }
      });
  report_pace(input, progress.samples(), report);
}

Report run(const Demo& flags, const Common& common) {
  const std::vector<Word> unseen = hold_out(flags, common.open());
  const std::filesystem::path checkpoint = RunFolder::latest(flags.out);
  std::optional<detail::FolderLock> lock;
  if (!flags.out.empty()) {
    lock.emplace(flags.out);
    refuse_to_overwrite(flags.out, checkpoint.filename());
  }
  const Reader<Word> words = all_but(unseen, flags);
  Ocr ocr(LabelDictionary::build(words), small_model(), common.network());
  log(fmt::format("Training on {}, with random words rendered as needed and a dictionary of {} entries.",
                  to_string(ocr.network().scope().device()), ocr.dictionary().size()));

  Report report;
  train_demo(ocr, words, common, report);
  if (lock) {
    lock->claim();
    ocr.save(checkpoint);
    report.add("checkpoint", checkpoint.native());
  }

  log_lines(fmt::format("\nSome of {} words that it has never seen:\n{:<12}read as", unseen.size(), "drawn"));
  for (const auto& [image, label] : std::span(unseen).first(8)) {
    const std::string reading = ocr.predict(image).text;
    log(fmt::format("{:<12}{}{}", label, reading, reading == label ? "" : "  (wrong)"));
  }
  log("");
  return report.add_scores(
      test(ocr.network(), ocr.batches(items(unseen), demo_batch_size), ocr.evaluator(), common.open()));
}

}  // namespace

Action declare_demo(Flags& flags) {
  auto& own = flags.keep<Demo>();
  flags.describe(
      "It needs no data. It renders random strings, builds their dictionary, trains for under two minutes, "
      "and scores the model on 1,000 strings that it has never seen.");
  flags.add_example("--out demo");
  flags.describe_result(
      "With --json, the result has the scores, such as `accuracy`, and `samples`, `seconds` and "
      "`samples_per_second`. It also has `input_wait` (the share of the time spent waiting for the reader), "
      "the keys of a profile and, with --out, `checkpoint`.");
  add_device(flags, flags.common().device);
  flags.output("--out", own.out, outputs::folder,
               "Keeps the trained model in this folder, as `latest.tar.gz`.");
  add_fonts(flags, own.fonts);
  add_seed(flags);
  return [&own](const Common& common) { return run(own, common); };
}

}  // namespace millstream::command
