// However `train` ends, its work is kept, and a failure is never a success.

#include "tools/training.hpp"

namespace {

class Endings : public Training {
 public:
  /// Starts the command in a process group of its own, and runs `action` once broken/metrics.jsonl has that
  /// many lines which match. The action finds the group in $!.
  Outcome act_at_line(const std::string& line, const std::string& action, std::uint64_t count,
                      const std::string& matching = "kind") const {
    folder.write("line.sh", "set -o pipefail; '" COMMAND "' " + line + '\n');
    folder.write("act.sh",
                 "env --default-signal setsid bash -c 'trap : INT TERM HUP USR1; . ./line.sh' &\n"
                 "while kill -0 $! && [ $(cat broken/metrics.jsonl | grep -c " +
                     matching + ") -lt " + std::to_string(count) + " ]; do :; done 2>/dev/null\n" + action +
                     "\nwait $!\n");
    return shell("bash act.sh");
  }

  std::uint64_t lines_with(const std::string& text) const {
    return std::stoull(shell("(cat broken/metrics.jsonl | grep -c " + text + ")").out);
  }

  std::uint64_t saved_updates() const {
    const Outcome state = shell("tar -xOf broken/latest.tar.gz millstream.trainer.json");
    return json::parse(state.out).at("updates");
  }

  /// Runs the command that ends the last hint.
  Outcome follow_hint(const std::string& log) const {
    const std::size_t start = log.rfind(COMMAND);
    return shell(log.substr(start, log.find('\n', start) - start) + " --json");
  }
};

TEST_F(Endings, EveryEarlyEndKeepsTheLastUpdateAndResumesAsAnUnbrokenRun) {
  synth("words", 60);
  synth("tests", 300, 1);
  const std::string start =
      std::string("train ocr --train words/labels.txt --test tests/labels.txt") + tiny_model +
      " --device cpu --batch-size 2 --passes 16 --log-period 1 --test-period 25 --keep 0 --out ";
  const json unbroken = result(start + "unbroken");

  struct Way {
    const char* action;
    const char* after_command = "";
    const char* repair = "true";
    const char* moment = "batch";
  };
  const std::vector<Way> ways{{"kill -INT -$!"},
                              {"kill -TERM -$!"},
                              {"kill -HUP -$!"},
                              {"kill -USR1 -$!"},
                              {"kill -INT -$!", " 2>&1 | tee /dev/null >/dev/null"},
                              {"kill -INT -$!", "", "true", "train"},  // In the test after a pass.
                              {"mv words/images gone", "", "mv gone words/images"},
                              {"mv tests/images gone", "", "mv gone tests/images"}};
  ms::Random random({16});
  for (std::string line = start + "broken"; const auto& [action, after_command, repair, moment] : ways) {
    SCOPED_TRACE(std::string(action) + after_command);
    const std::uint64_t later = moment == std::string("batch") ? 2 + random.below(12) : 1;
    const Outcome ended = act_at_line(line + after_command, action, lines_with(moment) + later, moment);
    ASSERT_NE(ended.status, 0) << ended.log;
    ASSERT_EQ(shell(repair).status, 0);
    EXPECT_EQ(saved_updates(), lines_with("batch")) << ended.log;
    line = "train ocr --out broken --resume";
  }
  EXPECT_EQ(result("train ocr --out broken --resume")["weights_digest"], unbroken["weights_digest"]);
  EXPECT_EQ(shell("diff -r -x settings.toml -x 'events.*' broken unbroken").out, "");
}

TEST_F(Endings, ABadSampleGivesTheCommandThatContinues) {
  synth("words", 40);
  const std::string train = std::string("train ocr --train words/labels.txt --shuffle 0 --batch-size 4") +
                            tiny_model + " --passes 2 --device cpu --out ";
  for (const int word : {30, 1}) {  // With the second, there is no update to save.
    folder.write(word == 1 ? "words/images/word_000001.png" : "words/images/word_000030.png", "damaged");
    const std::string name = "'a run " + std::to_string(word) + '\'';
    const Outcome failed = run(train + name);
    EXPECT_EQ(failed.status, 1);
    EXPECT_EQ(failed.log.find("Saved after update 7.") != std::string::npos, word == 30) << failed.log;
    EXPECT_EQ(json::parse(follow_hint(failed.log).out)["weights_digest"],
              result(train + "skipping" + std::to_string(word) + " --on-error skip")["weights_digest"]);
  }
}

TEST_F(Endings, ALogThatIsFullOrClosedStopsNothing) {
  write_digits("d", 64);
  const std::string train = "train mlp --train d-images-idx3-ubyte --hidden 4 --log-period 1 --out ";
  result(train + "logged");
  const std::string line = "rm -rf run; '" COMMAND "' " + train + "run ";
  for (const std::string log : {"2>/dev/full", "2>&-", "2> >(true)"}) {
    folder.write("line.sh", line + log);
    EXPECT_EQ(shell("bash line.sh").status, 0) << log;
    EXPECT_EQ(shell("diff -r -x settings.toml -x 'events.*' run logged").out, "") << log;
  }
}

TEST_F(Endings, SavesByTheClock) {
  write_clicks(40);
  const std::string train = "train ctr --train clicks.txt --batch-size 10 --passes 1 --keep 9 --out ";
  result(train + "often --save-minutes 1e-12");
  result(train + "usual");
  EXPECT_TRUE(exists("often/step_000000002.tar.gz"));
  EXPECT_FALSE(exists("usual/step_000000002.tar.gz"));
  EXPECT_THAT(folder.read("usual/settings.toml"), HasSubstr("save-minutes = 10\n"));
}

TEST_F(Endings, ResumingTakesTheRunsSettingsEvenFromItsCheckpointAlone) {
  write_digits("d", 64);
  const std::string train =
      "train mlp --train d-images-idx3-ubyte --hidden 5,4 --batch-size 8 --seed 3 --optimizer momentum "
      "--learning-rate 1e-4 --schedule constant --out ";
  const json whole = result(train + "whole --passes 3");
  result(train + "part --passes 1");
  shell("(mkdir moved && cp part/latest.tar.gz moved)");
  EXPECT_EQ(result("train mlp --out part --resume --passes 3")["weights_digest"], whole["weights_digest"]);
  EXPECT_EQ(result("train mlp --out moved --resume --passes 3 --train d-images-idx3-ubyte")["weights_digest"],
            whole["weights_digest"]);
  expect_failure(1, "train ctr --out part --resume", "the run's model is mlp, and not ctr");
}

TEST_F(Endings, WorksWithoutFlockAndNeverMixesTwoTrainers) {
  const std::string plain = "LD_PRELOAD='" PLAIN_FILE_SYSTEM "'";
  write_clicks(2000);
  const std::string train = "train ctr --train clicks.txt --batch-size 1 --log-period 1 --schedule constant ";
  result(train + "--passes 1 --out alone", plain);
  EXPECT_EQ(shell("ls -A alone").out,
            "best.tar.gz\nevents.out.tfevents.000000.millstream\nlatest.tar.gz\nmetrics.jsonl\nsettings."
            "toml\nstep_000002000.tar.gz\n");

  // One that is refused leaves the first alone. One that resumes takes the folder over.
  const std::string second = "'" COMMAND "' " + train + "--out broken";
  folder.write("two.sh", "export " + plain + "\n" + second + " --passes 9999 2>first.log &\n" +
                             "until [ -e broken/latest.tar.gz ]; do sleep 0.01; done\n" + second +
                             "; kill -0 $! && echo alive\n" + second +
                             " --resume --passes 1 >/dev/null; wait $!\n");
  const Outcome outcome = shell("timeout 120 bash two.sh");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.out, "alive\n");
  EXPECT_THAT(folder.read("first.log"), HasSubstr("broken: another process is writing into this folder"));
}

TEST_F(Endings, DivergenceIsAFailureForEveryModel) {
  write_digits("d", 200);
  write_clicks(200);
  synth("words", 40);
  write_squad("train.json", 30, 1);
  result("prepare squad --train train.json --glove glove.txt --out data");
  for (const std::string model :
       {"mlp --train d-images-idx3-ubyte --learning-rate 1",
        "mlp-graph --train d-images-idx3-ubyte --learning-rate 100",
        "ctr --train clicks.txt --learning-rate 1e4",
        "gnr --train data --hidden 4 --layers 1 --learning-rate 1e4",
        "ocr --train words/labels.txt --image-shape 48x16 --filters 8 --hidden 8 --learning-rate 100"}) {
    std::filesystem::remove_all(folder / "run");
    const Outcome outcome = run("train " + model + " --optimizer sgd --batch-size 10 --passes 3 --out run");
    EXPECT_EQ(outcome.status, 1) << model;
    EXPECT_THAT(outcome.log,
                testing::AllOf(HasSubstr("training has diverged"), HasSubstr("too high a learning rate")));
  }
}

TEST_F(Endings, DivergedWeightsDoNotPushOutGoodCheckpoints) {
  write_digits("d", 40);
  // The rate is harmless for two passes, and then ten billion times as high.
  expect_failure(1,
                 "train mlp --train d-images-idx3-ubyte --batch-size 10 --passes 30 --optimizer sgd "
                 "--learning-rate 1e-9 "
                 "--schedule discexp --schedule-a 1e10 --schedule-b 81 --out run",
                 "training has diverged");
  EXPECT_LT(result("eval run/latest.tar.gz d-images-idx3-ubyte")["cost"], 3);
}

TEST_F(Endings, SkippedTestSamplesAreCountedShownAndListed) {
  synth("words", 10);
  synth("tests", 10, 1);
  folder.write("tests/images/word_000003.png", "damaged");
  const json trained = result(std::string("train ocr --train words/labels.txt --test tests/labels.txt") +
                              tiny_model + " --passes 2 --on-error skip --out run");
  EXPECT_EQ(trained["skipped"], 0);
  EXPECT_EQ(trained["test_skipped"], 1);
  EXPECT_THAT(folder.read("err.log"),
              testing::AllOf(HasSubstr(", 1 skipped\n"), HasSubstr("in run/quarantine.txt")));
  EXPECT_THAT(folder.read("run/quarantine.txt"), testing::StartsWith("tests/labels.txt:3: "));

  EXPECT_EQ(result("eval run/latest.tar.gz tests/labels.txt --on-error skip --quarantine bad.txt")["skipped"],
            1);
  EXPECT_THAT(folder.read("err.log"), HasSubstr("listed in bad.txt"));
  EXPECT_EQ(folder.read("bad.txt"), folder.read("run/quarantine.txt"));
}

TEST_F(Endings, InitRefusesLinesFromAnotherEncoder) {
  write_avazu("raw.csv", 60);
  shell("(sed s/,s/,t/ raw.csv | sed 1s/,tite/,site/ >turned.csv)");
  const json first = result("prepare avazu raw.csv --out a --test-rows 10");
  EXPECT_EQ(result("prepare avazu turned.csv --out b --test-rows 10")["dnn_input_dim"],
            first["dnn_input_dim"]);
  result("train ctr --train a/train.txt --passes 1 --out run");
  expect_failure(1, "train ctr --train b/train.txt --passes 1 --init run/latest.tar.gz --out other",
                 "b/train.txt: it was prepared with another encoder than that of run/latest.tar.gz");
  result("train ctr --train a/train.txt --passes 1 --init run/latest.tar.gz --out same");
}

TEST_F(Endings, UnderTorchrunItRefusesToTrainAlone) {
  write_clicks(20);
  const Outcome outcome = run("train ctr --train clicks.txt --out run", "RANK=1 WORLD_SIZE=2");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.log, HasSubstr("launch with mpirun"));
  result("train ctr --train clicks.txt --out run", "RANK=0 WORLD_SIZE=1");
}

}  // namespace
