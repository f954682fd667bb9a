#include "millstream/readers/image.hpp"
#include "tools/training.hpp"

namespace {

/// Sends a signal once metrics.jsonl has grown to some lines, so that the moment does not depend on speed.
class Runs : public Training {
 public:
  int signal_at_line(const std::string& arguments, const char* signal, std::uint64_t line) const {
    folder.write("signal.sh", "env --default-signal=INT '" COMMAND "' " + arguments + " &\n" +
                                  "while kill -0 $! && [ $(cat broken/metrics.jsonl | wc -l) -lt " +
                                  std::to_string(line) + " ]; do :; done 2>/dev/null\nkill -" + signal +
                                  " $!; wait $!\n");
    return shell("bash signal.sh").status;
  }

  /// The run has at least 60 batches.
  void expect_the_same_end_after_kills(const std::string& train) const {
    const std::string flags = train + " --device cpu --log-period 1 --save-every 3 --resume --out ";
    const json unbroken = result(flags + "unbroken");
    ms::Random random({1});
    int killed = 0;
    for (std::uint64_t line = 1; line < 50; line += 5 + random.below(10))
      killed += signal_at_line(flags + "broken", "KILL", line) == 137 ? 1 : 0;
    EXPECT_GT(killed, 0);
    EXPECT_EQ(result(flags + "broken")["weights_digest"], unbroken["weights_digest"]);
    EXPECT_EQ(shell("diff -r -x settings.toml -x 'events.*' broken unbroken").out, "");
  }
};

TEST_F(Runs, AKilledMlpEndsAsAnUnbrokenOne) {
  write_digits("a", 100);
  expect_the_same_end_after_kills(
      "train mlp --train a-images-idx3-ubyte --hidden 8 --batch-size 5 --passes 4 --average 0.5");
}

TEST_F(Runs, AKilledOcrEndsAsAnUnbrokenOne) {
  synth("words", 40);
  expect_the_same_end_after_kills(
      std::string("train ocr --train words/labels.txt --batch-size 2 --passes 3") + tiny_model);
}

TEST_F(Runs, AKilledCtrEndsAsAnUnbrokenOne) {
  write_clicks(200);
  expect_the_same_end_after_kills(
      "train ctr --train clicks.txt --test clicks.txt --batch-size 10 --shuffle 50 --passes 4");
}

TEST_F(Runs, CtrlCAndSigtermSaveAndExit) {
  write_clicks(100'000);
  const std::string train =
      "train ctr --train clicks.txt --batch-size 1 --passes 1000 --log-period 1 --resume --out broken";
  EXPECT_EQ(signal_at_line(train, "INT", 1), 1);
  const auto lines = std::ranges::count(folder.read("broken/metrics.jsonl"), '\n');
  EXPECT_THAT(folder.read("err.log"),
              HasSubstr("interrupted, and saved after update " + std::to_string(lines) + '\n'));
  EXPECT_EQ(signal_at_line(train, "TERM", lines + 1), 1);
  EXPECT_THAT(folder.read("err.log"), HasSubstr("Resuming after update " + std::to_string(lines) + ".\n"));
}

TEST_F(Runs, FailuresLeaveTheLastGoodCheckpoint) {
  write_clicks(50);
  const std::string train = "train ctr --train clicks.txt --out run --schedule constant --resume ";
  result(train + "--passes 1");
  const std::string good = folder.read("run/latest.tar.gz");
  expect_failure(1, train + "--batch-size 7", "batch-size was 256, and is now 7");
  const Outcome full = run(train + "--passes 2", "ulimit -f 20;");
  EXPECT_EQ(full.status, 1);
  EXPECT_THAT(full.log, HasSubstr("latest.tar.gz: File too large"));
  write_clicks(49);
  expect_failure(1, train, "the training data's hash was ");
  EXPECT_EQ(folder.read("run/latest.tar.gz"), good);

  // The rate grows a millionfold with each pass.
  expect_failure(1,
                 "train ctr --train clicks.txt --out wild --passes 9 --optimizer sgd --learning-rate 1e-9 "
                 "--schedule exp --schedule-a 1e6 --schedule-b 49",
                 "training has diverged");
  EXPECT_THAT(run("inspect wild/latest.tar.gz").out,
              testing::AllOf(HasSubstr("weights_digest"), testing::Not(HasSubstr("nan"))));
}

TEST_F(Runs, SettingsComeFromFlagsThenTheFileThenThePreset) {
  write_digits("a", 30);
  folder.write("run.toml",
               "\xEF\xBB\xBF# Mine\r\ntrain = 'a-images-idx3-ubyte'\r\npreset = 'paddle'\r\nhidden = [6, "
               "5]\r\nnum_passes = 2\r\nlearning_rate = 1e-2\r\n");
  const json first = result("train mlp --config run.toml --out 'a #1' --passes 3 --stats-period 1");
  EXPECT_THAT(folder.read("err.log"),
              HasSubstr("___fc_layer_1__.w0 : initial_mean 0.0000 initial_std 0.4082\n"));
  EXPECT_THAT(folder.read("err.log"), HasSubstr("\n___fc_layer_2__.wbias avg_abs_value="));
  for (const char* line :
       {"passes = 3\n", "learning-rate = 0.01\n", "l2 = 0.064\n", "momentum = 0.9\n", "seed = 0\n"})
    EXPECT_THAT(folder.read("a #1/settings.toml"), HasSubstr(line));
  EXPECT_EQ(result("train mlp --config 'a #1/settings.toml' --out b")["weights_digest"],
            first["weights_digest"]);
  EXPECT_EQ(result("train mlp --config 'a #1/settings.toml' --resume --learning-rate 1e-2")["cost"],
            first["cost"]);

  for (const auto& [text, message] : {std::pair{"\nrate = 1", "bad.toml:2: there is no setting 'rate'"},
                                      {"passes = -1", "bad.toml:1: --passes: '-1' is not a whole number"},
                                      {"passes = 1\nnum_passes = 1", "'passes' is set twice"},
                                      {"out = run", "bad.toml:1: "},
                                      {"[train]\npasses = 1", "is in no table"}}) {
    folder.write("bad.toml", text);
    expect_failure(2, "train mlp --config bad.toml", message);
  }
}

TEST_F(Runs, AModelKeepsWhetherItWasAntialiased) {
  synth("words", 4);
  folder.write("plain.toml", "no-antialias = true");
  const std::string train =
      std::string("train ocr --train words/labels.txt --passes 1") + tiny_model + " --out ";
  const json plain = result(train + "plain --no-antialias");
  EXPECT_NE(result(train + "smooth")["weights_digest"], plain["weights_digest"]);
  EXPECT_EQ(result(train + "file --config plain.toml")["weights_digest"], plain["weights_digest"]);
  EXPECT_EQ(result(train + "plain --resume")["weights_digest"], plain["weights_digest"]);
  result(train + "tuned --init plain/latest.tar.gz");
  EXPECT_THAT(folder.read("tuned/settings.toml"), HasSubstr("\nantialias = false\n"));
}

TEST_F(Runs, InitTakesWeightsAloneAndReportsWhatDoesNotMatch) {
  write_digits("a", 30);
  const std::string train = "train mlp --train a-images-idx3-ubyte --passes 1 ";
  result(train + "--hidden 10 --out a");
  const json second = result(train + "--hidden 10 --out b --seed 1 --init a/latest.tar.gz");
  EXPECT_EQ(second["updates"], 1);
  EXPECT_NEAR(second["cost"], result("eval a/latest.tar.gz a-images-idx3-ubyte")["cost"], 1e-6);
  EXPECT_THAT(run(train + "--hidden 10,10 --out c --init a/latest.tar.gz").log,
              HasSubstr("left as they start: ___fc_layer_2__.w0, ___fc_layer_2__.wbias"));
  expect_failure(1, train + "--out d --init a/latest.tar.gz",
                 "'___fc_layer_1__.w0' is [10, 10], but the network needs [128, 64]");
  EXPECT_FALSE(exists("d"));
}

TEST_F(Runs, NeverReplacesTheUsersFiles) {
  write_digits("d", 64);
  const std::string train = "train mlp --train d-images-idx3-ubyte --passes 1 --hidden 4 --out ";
  folder.write("a/metrics.jsonl", "{\"mine\": 1}\n");
  folder.write("b/settings.toml", "seed = 3 # mine\n");
  expect_failure(1, train + "a", "a/metrics.jsonl already exists");
  expect_failure(1, train + "b --config b/settings.toml", "b/settings.toml already exists");
  EXPECT_EQ(folder.read("a/metrics.jsonl") + folder.read("b/settings.toml"),
            "{\"mine\": 1}\nseed = 3 # mine\n");
  result(train + "run");
  expect_failure(1, "infer run/latest.tar.gz d-images-idx3-ubyte --out run/best.tar.gz",
                 "is not a file of a classifier's predictions");
  expect_failure(1, "inspect run/latest.tar.gz --dump-config run/best.tar.gz", "is not a topology");
}

TEST_F(Runs, TakesASavedConfigWithAnotherOptimizerAndResumesWithoutItsInit) {
  write_digits("d", 64);
  const std::string train = "train mlp --train d-images-idx3-ubyte --passes 1 --hidden 4 --out ";
  result(train + "first");
  result("train mlp --config first/settings.toml --out second --optimizer sgd");
  const json started = result(train + "third --init first/latest.tar.gz");
  EXPECT_EQ(result(train + "third --resume")["weights_digest"], started["weights_digest"]);
  expect_failure(2, train + "other --schedule poly", "needs --schedule-a");
  expect_failure(2, train + "other --dump-config x.bin", "needs --task dump_config");

  ms::save_png(folder / "blank.png", ms::Image::blank(9, 9, ms::Color::gray));
  expect_failure(1, "infer first/latest.tar.gz blank.png", "blank.png: infer: the picture is all one shade");
}

TEST_F(Runs, RefusesLinesThatWerePreparedWithAnotherEncoder) {
  write_avazu("raw.csv", 60);
  result("prepare avazu raw.csv --out a --test-set-size 10");
  result("prepare avazu raw.csv --out b --test-set-size 10 --drop banner_pos");
  expect_failure(1, "train ctr --train a/train.txt --test b/test.txt --out run",
                 "b/test.txt: it was prepared with another encoder");
}

}  // namespace
