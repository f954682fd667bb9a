#include <cmath>
#include <map>

#include "millstream/trainer/run_folder.hpp"
#include "trainer/regression.hpp"

namespace {

using testing::HasSubstr;

ms::TrainerOptions options_with(const ms::Optimizer& optimizer) {
  const auto evaluator = [](const ms::Network& network, const ms::Batch& batch) {
    ms::Metrics metrics;
    metrics.add("loss", values_of(network, network.loss().values)[0]);
    for (const float target : batch["target"].values<float>())
      metrics.add_auc("auc", std::sin(9 * target), target > 0.5);
    return metrics;
  };
  return {optimizer, ms::poly_schedule(0.1, 1), evaluator, {}, ms::ModelAverage{0.5, 4}};
}

TEST(Resume, FromAnyEventEndsWithTheSameCheckpoint) {
  for (const ms::Optimizer& optimizer :
       std::vector<ms::Optimizer>{ms::AdaGrad{0.05}, ms::Momentum{0.02}, ms::Adam{0.02}}) {
    ms::Network network = regression_network();
    ms::Trainer unbroken(network, options_with(optimizer));
    std::vector<ms::Checkpoint> checkpoints;
    unbroken.train(feature_batches(), 2, {.seed = 3}, [&](const ms::Event& event) {
      if (std::holds_alternative<ms::EndForwardBackward>(event)) {
        EXPECT_THROW(unbroken.checkpoint(), std::invalid_argument);
      } else {
        checkpoints.push_back(unbroken.checkpoint());
      }
    });

    for (const ms::Checkpoint& checkpoint : checkpoints) {
      ms::Network other = regression_network();
      ms::Trainer resumed(other, options_with(optimizer));
      resumed.resume(checkpoint);
      // A test at any event must not disturb the run either.
      resumed.train(feature_batches(), 2, {.seed = 3}, [&](const ms::Event& event) {
        if (resumed.updates() == 8 && event.index() == 2) resumed.test(feature_batches() | ms::take(1));
      });
      ASSERT_EQ(resumed.checkpoint().bytes(), checkpoints.back().bytes());
      ASSERT_EQ(resumed.checkpoint_view().bytes(), checkpoints.back().bytes());
    }
  }
}

TEST(Resume, AStepThatFailsIsUndone) {
  const auto trained = [](int failing_step) {
    ms::Network network;
    const std::string x =
        ms::layers::dense(network, {network.input({.name = "dense", .shape = {Features::width}})}, 3);
    const std::string normal = ms::layers::batch_norm(network, x);
    network.set_loss(ms::layers::squared_error(network, ms::layers::dense(network, {normal}, 1), "target"));
    int steps = 0;
    ms::Trainer trainer(network, {.evaluator = [&](const ms::Network&, const ms::Batch&) {
                          if (++steps == failing_step) throw ms::Error("no room");
                          return ms::Metrics();
                        }});
    const std::string error = error_of([&] {
      trainer.train(feature_batches(), 1, {}, [&](const ms::Event&) {
        if (failing_step == 0 && trainer.updates() == 3) trainer.stop();
      });
    });
    EXPECT_EQ(error, failing_step == 0 ? "no error" : "no room");
    return trainer.checkpoint().bytes();
  };
  EXPECT_EQ(trained(4), trained(0));
}

TEST(Divergence, IsALongRunOfCostlyBatchesOrAShortOneAtTheEnd) {
  const auto outcome = [](std::int64_t first_costly, std::int64_t costly, float target = 40) {
    const auto draw = [=](std::int64_t n) {
      return Features{.target = n >= first_costly && n < first_costly + costly ? target : 0.5F};
    };
    ms::Network network = regression_network();
    return error_of(
        [&] { ms::Trainer(network, {ms::Sgd{1e-9}}).train(ms::indexed(40, draw) | ms::batch(1), 1); });
  };
  EXPECT_EQ(outcome(5, 19), "no error");
  EXPECT_THAT(outcome(5, 20), HasSubstr("each of the last 20 batches was over 1000 times"));
  EXPECT_EQ(outcome(38, 2), "no error");
  EXPECT_THAT(outcome(37, 3), HasSubstr("each of the last 3 batches"));
  EXPECT_EQ(outcome(5, 2, 1e6), "no error");
  EXPECT_THAT(outcome(5, 3, 1e6), HasSubstr("the cost of the last pass"));
  EXPECT_EQ(outcome(0, 40), "no error") << "costs count against the first";
}

TEST(Resume, RefusesWhatAnotherTrainerSaved) {
  ms::Network network = regression_network();
  const ms::Checkpoint adam = ms::Trainer(network).checkpoint();
  EXPECT_THAT(error_of([&] { ms::Trainer(network, {ms::Momentum()}).resume(adam); }), HasSubstr("@VELOCITY"));
  EXPECT_THAT(error_of([&] { ms::Trainer(network, {ms::Sgd()}).resume(adam); }), HasSubstr("has no use for"));
  EXPECT_THAT(error_of([&] { ms::Trainer(network).resume(ms::Checkpoint(network)); }),
              HasSubstr("no trainer's state"));
}

class RunFolderTest : public testing::Test {
 public:
  /// Trains for a pass per cost, from where the folder stands.
  void run(ms::RunFolderOptions options, const std::vector<double>& costs) const {
    options.folder = folder.path();
    ms::Network network = regression_network();
    ms::Trainer trainer(network);
    ms::RunFolder files(trainer, options);
    trainer.train(feature_batches(), std::ssize(costs), {}, [&](const ms::Event& event) {
      const auto* end = std::get_if<ms::EndPass>(&event);
      if (end == nullptr) return;
      files.record("train", end->pass, end->scores);
      files.save(costs.at(end->pass));
    });
  }

  std::map<std::string, std::string> contents() const {
    std::map<std::string, std::string> files;
    for (const auto& entry : std::filesystem::directory_iterator(folder.path()))
      files[entry.path().filename()] = folder.read(entry.path().native());
    return files;
  }

  Folder folder;
};

TEST_F(RunFolderTest, KeepsTheBestAndTheLastFewAndMendsWhatAKillLeft) {
  run({.keep = 2}, {3, 1});
  const auto after_two = contents();
  // As if it had been killed right after it renamed latest.tar.gz.
  std::filesystem::remove(folder / "step_000000010.tar.gz");
  folder.write("best.tar.gz", after_two.at("step_000000005.tar.gz"));
  folder.write("best.tar.gz.123.tmp", "half");
  folder.write("metrics.jsonl", after_two.at("metrics.jsonl") + "{\"kind\":");
  run({.resume = true, .keep = 2}, {3, 1});
  EXPECT_EQ(contents(), after_two);

  run({.resume = true, .keep = 2}, {3, 1, 2, 2});
  const auto files = contents();
  using testing::Key;
  EXPECT_THAT(files, testing::ElementsAre(Key("best.tar.gz"), Key("events.out.tfevents.000000.millstream"),
                                          Key("events.out.tfevents.000001.millstream"), Key("latest.tar.gz"),
                                          Key("metrics.jsonl"), Key("step_000000015.tar.gz"),
                                          Key("step_000000020.tar.gz")));
  EXPECT_EQ(files.at("best.tar.gz"), after_two.at("latest.tar.gz"));
  EXPECT_EQ(files.at("latest.tar.gz"), files.at("step_000000020.tar.gz"));
  EXPECT_EQ(std::ranges::count(files.at("metrics.jsonl"), '\n'), 4);
}

TEST_F(RunFolderTest, TheHighestScoreIsBestAndTheCostDecidesTies) {
  ms::Network network = regression_network();
  ms::Trainer trainer(network);
  const auto opened = [&] { return ms::RunFolder(trainer, {.folder = folder.path(), .resume = true}); };
  opened().save(2, "", 0.5);
  EXPECT_TRUE(opened().would_be_best(3, 0.6));
  EXPECT_FALSE(opened().would_be_best(1, 0.4));
  EXPECT_TRUE(opened().would_be_best(1, 0.5));
  EXPECT_FALSE(opened().would_be_best(2, 0.5));

  // A run that release 0.1 began goes on by its costs.
  ms::Checkpoint old = trainer.checkpoint();
  old.set("millstream.run.json", R"({"settings": {}, "best_cost": 2, "is_best": true, "metrics_bytes": 0})");
  old.save(folder / "latest.tar.gz");
  opened().save(1.5, "", 0.5);
  EXPECT_FALSE(opened().would_be_best(3, 0.6));
  EXPECT_TRUE(opened().would_be_best(1, 0.4));
}

TEST_F(RunFolderTest, RefusesAndDestroysNothing) {
  run({.resume = true, .settings = {{"rate", "1"}}}, {1});
  const auto refuses = [&](const ms::RunFolderOptions& options, const std::string& message) {
    const auto before = contents();
    EXPECT_THAT(error_of([&] { run(options, {1, 1}); }), HasSubstr(message));
    EXPECT_EQ(contents(), before);
  };
  const ms::RunFolderOptions same{.folder = folder.path(), .resume = true, .settings = {{"rate", "1"}}};
  refuses({.settings = same.settings}, "latest.tar.gz already exists");
  refuses({.resume = true, .settings = {{"seed", "2"}}},
          "rate was 1, and is now unset; seed was unset, and is now 2");
  ms::Network network = regression_network();
  {
    ms::Trainer trainer(network);
    const ms::RunFolder open(trainer, same);
    refuses(same, "another process is writing into this folder");
  }
  folder.write("latest.tar.gz", folder.read("latest.tar.gz").substr(0, 500));
  refuses(same, "latest.tar.gz: ");
  ms::Checkpoint(network).save(folder / "latest.tar.gz");
  refuses(same, "not saved by a run that can be resumed");
  std::filesystem::remove(folder / "latest.tar.gz");
  refuses(same, "step_000000005.tar.gz already exists");
  for (const char* name : {"best.tar.gz", "step_000000005.tar.gz"}) std::filesystem::remove(folder / name);
  ms::Checkpoint(network).save(folder / "pass_0.tar.gz");
  refuses({.resume = true, .archive = folder / "pass_"}, "pass_0.tar.gz already exists");
}

}  // namespace
