// The checkpoint that a run names, and when it stops.

#include <algorithm>
#include <cmath>

#include "millstream/tasks/ctr.hpp"
#include "tools/training.hpp"

namespace {

class Best : public Training {
 public:
  /// One feature sets the chance of a click, and three more are noise that a model can learn by heart.
  /// Returns each row's chance.
  std::vector<double> write_noisy_clicks(const std::string& name, std::uint64_t rows) const {
    ms::Random random({rows});
    std::vector<double> chances;
    std::string text;
    for (std::uint64_t row = 0; row < rows; ++row) {
      const std::uint64_t cause = random.below(4);
      std::string deep = std::to_string(cause);
      std::string wide = deep + ":1";
      for (std::uint64_t first = 4; first < 604; first += 200) {
        const std::string noise = std::to_string(first + random.below(200));
        deep += ' ' + noise;
        wide += ' ' + noise + ":1";
      }
      chances.push_back(0.02 + 0.1 * static_cast<double>(cause));
      text.append(deep).append("\t").append(wide).append(random.uniform() < chances.back() ? "\t1\n"
                                                                                           : "\t0\n");
    }
    folder.write(name, text);
    folder.write("data.meta.txt", "dnn_input_dim: 604\nlr_input_dim: 604\n");
    return chances;
  }

  /// The command up to the name of its folder, for a run that soon overfits.
  std::string overfitting() const {
    write_noisy_clicks("train.txt", 1000);
    write_noisy_clicks("test.txt", 999);
    return "train ctr --train train.txt --test test.txt --device cpu --schedule constant --passes 40 "
           "--batch-size 50 --out ";
  }

  std::vector<double> tests_of(const std::string& name, const std::string& score) const {
    std::vector<double> values;
    std::istringstream lines(folder.read(name + "/metrics.jsonl"));
    for (std::string text; std::getline(lines, text);) {
      if (const json line = json::parse(text); line["kind"] == "test") values.push_back(line[score]);
    }
    return values;
  }

  static void expect_the_same_result(const json& found, const json& expected) {
    for (const char* key : {"updates", "weights_digest", "cost", "auc"})
      EXPECT_EQ(found[key], expected[key]) << key;
  }
};

TEST_F(Best, ClicksStopOnceTheTestNoLongerImprovesAndNameTheBestCheckpoint) {
  const std::string train = overfitting();
  const json trained = result(train + "run");
  const std::vector<double> losses = tests_of("run", "log_loss");
  EXPECT_EQ(losses.end() - std::ranges::min_element(losses), 3) << "two passes follow the best";
  EXPECT_EQ(trained["passes"], losses.size());
  EXPECT_EQ(trained["log_loss"], std::ranges::min(losses));
  EXPECT_EQ(trained["checkpoint"], "run/best.tar.gz");
  EXPECT_EQ(result("inspect run/best.tar.gz")["weights_digest"], trained["weights_digest"]);
  EXPECT_NEAR(result("eval run/best.tar.gz test.txt")["log_loss"], trained["log_loss"], 1e-6);
  EXPECT_NEAR(result("eval run/latest.tar.gz test.txt")["log_loss"], losses.back(), 1e-6);

  expect_the_same_result(result("train ctr --out run --resume"), trained);
  EXPECT_EQ(result("train ctr --out run --resume --patience 3")["passes"], losses.size() + 1);
  EXPECT_EQ(result("train ctr --train train.txt --out untested")["checkpoint"], "untested/latest.tar.gz");
  expect_failure(2, "train ctr --train train.txt --out other --patience 1", "--patience needs --test");
}

TEST_F(Best, AResumedRunStopsWhereAnUnbrokenOneDoes) {
  const std::string train = overfitting();
  const json whole = result(train + "whole --save-every 15 --keep 99");
  // These lie on both sides of the last pass's start, and after the best checkpoint.
  const int updates = whole["updates"];
  for (const int step : {updates - 20, (updates - 1) / 15 * 15}) {
    const std::string number = std::to_string(1'000'000'000 + step).substr(1);
    shell(
        "(rm -rf part alone; cp -r whole part; mkdir alone; tee part/latest.tar.gz alone/latest.tar.gz "
        "<whole/step_" +
        number + ".tar.gz)");
    expect_the_same_result(result("train ctr --out part --resume"), whole);
    const json alone = result(train + "alone --resume");
    EXPECT_EQ(alone["updates"], updates);
    EXPECT_EQ(alone["checkpoint"], "alone/latest.tar.gz");
  }
}

TEST_F(Best, ARunAtTheDefaultsResumes) {
  write_noisy_clicks("train.txt", 300);
  for (const std::string flags : {"--test train.txt", "--optimizer adam"}) {
    shell("rm -rf run");
    const json trained = result("train ctr --train train.txt --device cpu --out run " + flags);
    EXPECT_EQ(result("train ctr --out run --resume")["weights_digest"], trained["weights_digest"]) << flags;
  }
}

TEST_F(Best, APassThatHoldsTheBestUsesNoPatience) {
  const json trained = result(overfitting() + "run --patience 1 --test-period 6");
  const std::vector<double> losses = tests_of("run", "log_loss");
  const auto tests_a_pass = std::ssize(losses) / trained["passes"].get<int>();
  ASSERT_GT(tests_a_pass, 1);
  EXPECT_EQ(trained["passes"], (std::ranges::min_element(losses) - losses.begin()) / tests_a_pass + 2);
}

TEST_F(Best, ARunThatNamesNoPatienceGoesToItsEnd) {
  const std::string train = overfitting();
  const int passes = result(train + "run")["passes"];
  shell("sed -i /^patience/d run/settings.toml");
  EXPECT_EQ(result("train ctr --out run --resume --passes " + std::to_string(passes + 2))["passes"],
            passes + 2);
}

TEST_F(Best, AllRanksStopTogether) {
  if (std::string_view(MPIEXEC).empty()) GTEST_SKIP() << "built without MPI";
  const std::string train = overfitting();
  const json alone = result(train + "one");
  for (int turn = 0; turn < 2; ++turn) {  // The second finds the run finished.
    const json together = result(train + "two --resume", on_ranks(2));
    EXPECT_EQ(together["updates"], alone["updates"]);
    EXPECT_NEAR(together["cost"], alone["cost"], 1e-3);
  }
}

TEST_F(Best, AClassifierGoesByItsAccuracy) {
  write_digits("train", 200);
  write_digits("test", 100);
  // Wrong labels cost ever more as the model grows sure of itself, so the cost is lowest early on.
  std::string labels = folder.read("test-labels-idx1-ubyte");
  for (std::size_t at = 8; at < labels.size(); at += 2) labels[at] = static_cast<char>((labels[at] + 1) % 10);
  folder.write("test-labels-idx1-ubyte", labels);
  const json trained = result(
      "train mlp --train train-images-idx3-ubyte --test test-images-idx3-ubyte --hidden 8 --batch-size 20 "
      "--test-period 1 --out run");
  const std::vector<double> costs = tests_of("run", "cost");
  const std::vector<double> accuracies = tests_of("run", "accuracy");
  EXPECT_EQ(trained["accuracy"], std::ranges::max(accuracies));
  EXPECT_GT(trained["cost"], std::ranges::min(costs));
  EXPECT_EQ(trained["passes"], 10);
  EXPECT_EQ(result("eval run/best.tar.gz test-images-idx3-ubyte")["accuracy"], trained["accuracy"]);
}

TEST_F(Best, ChancesOfClicksAreCalibratedAtTheDefaults) {
  write_noisy_clicks("train.txt", 6000);
  const std::vector<double> chances = write_noisy_clicks("test.txt", 2000);
  for (const std::string test : {"", " --test test.txt"}) {
    std::filesystem::remove_all(folder / "run");
    const std::string checkpoint = result("train ctr --train train.txt --out run" + test)["checkpoint"];
    const std::vector<double> predicted = result("infer " + checkpoint + " test.txt")["predictions"];
    double bias = 0;
    double error = 0;
    for (std::size_t row = 0; row < chances.size(); ++row) {
      bias += (predicted[row] - chances[row]) / 2000;
      error += std::abs(predicted[row] - chances[row]) / 2000;
    }
    EXPECT_NEAR(bias, 0, 0.015) << test;
    EXPECT_LT(error, 0.04) << test;
  }
}

TEST_F(Best, RareClicksAreCalibratedFromTheFirstUpdate) {
  std::string text;
  for (int row = 0; row < 200; ++row) text += row % 100 == 0 ? "0\t0:1\t1\n" : "0\t0:1\t0\n";
  write_clicks(0);
  folder.write("clicks.txt", text);
  result("train ctr --train clicks.txt --passes 1 --out run");
  EXPECT_NEAR(result("infer run/latest.tar.gz clicks.txt")["predictions"][0], 0.01, 0.005);
}

TEST_F(Best, L2ShrinksWeightsThatHaveHadNoGradient) {
  write_noisy_clicks("train.txt", 1000);
  folder.write("data.meta.txt", "dnn_input_dim: 700\nlr_input_dim: 604\n");
  const auto largest_unused_weight = [this](const std::string& flags) {
    std::filesystem::remove_all(folder / "run");
    EXPECT_LT(result("train ctr --train train.txt --passes 3 --out run " + flags)["cost"], 0.7) << flags;
    ms::Ctr ctr = ms::Ctr::load(folder / "run/latest.tar.gz");
    const ms::Tensor table = ctr.network().scope()["___fc_layer_0__.w0"].read();
    float largest = 0;
    for (const float weight : table.values<float>().last(128)) largest = std::max(largest, std::abs(weight));
    return largest;
  };
  const float untouched = largest_unused_weight("");
  for (const char* flags :
       {"--l2 0.001", "--l2 1", "--l2 1000", "--l2 0.001 --epsilon 0", "--l2 1 --epsilon 0"})
    EXPECT_LT(largest_unused_weight(flags), untouched) << flags;
}

TEST_F(Best, ALargeTableIsSavedSmallAndItsTimeIsReported) {
  write_clicks(100);
  folder.write("data.meta.txt", "dnn_input_dim: 6\nlr_input_dim: 10000000\n");
  const json trained = result("train ctr --train clicks.txt --passes 5 --out run");
  EXPECT_GT(trained["save_seconds"], 0);
  EXPECT_THAT(trained["save_share"].get<double>(), testing::AllOf(testing::Gt(0), testing::Lt(1)));
  EXPECT_LT(std::filesystem::file_size(folder / "run/latest.tar.gz"), 1'000'000);
  EXPECT_EQ(result("inspect run/latest.tar.gz")["weights_digest"], trained["weights_digest"]);
}

}  // namespace
