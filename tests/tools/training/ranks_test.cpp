#include "tools/training.hpp"

namespace {

class ManyRanks : public Training {
 public:
  void SetUp() override {
    if (std::string_view(MPIEXEC).empty()) GTEST_SKIP() << "built without MPI";
  }
};

// Each last batch has one sample, which leaves ranks with none.
TEST_F(ManyRanks, EndWhereOneProcessDoes) {
  write_digits("train", 193);
  write_digits("test", 17);
  write_clicks(193);
  for (const std::string model :
       {"mlp --train train-images-idx3-ubyte --test test-images-idx3-ubyte --hidden 16 --average 0.5",
        "ctr --train clicks.txt --test clicks.txt"}) {
    const std::string train =
        "train " + model + " --device cpu --batch-size 8 --passes 2 --out " + model.substr(0, 3);
    const json alone = result(train + "1");
    EXPECT_EQ(alone["updates"], 50);
    for (const int ranks : {2, 3}) {
      const json together = result(train + std::to_string(ranks), on_ranks(ranks));
      EXPECT_EQ(together["samples"], alone["samples"]);
      EXPECT_NEAR(together["cost"], alone["cost"], 1e-4);
      EXPECT_LT(largest_difference(model.substr(0, 3) + "1", model.substr(0, 3) + std::to_string(ranks)),
                1e-3);
    }
  }
}

TEST_F(ManyRanks, ShareBucketsOfQuestions) {
  write_squad("train.json", 17, 1);
  result("prepare squad --train train.json --glove glove.txt --out data");
  const std::string train =
      "train gnr --train data --test train.json --hidden 4 --layers 1 --dropout 0 --score-dropout 0 "
      "--optimizer sgd --device cpu --batch-size 8 --passes 2 --out ";
  EXPECT_NEAR(result(train + "two", on_ranks(2))["cost"], result(train + "one")["cost"], 1e-4);
  EXPECT_LT(largest_difference("one", "two"), 1e-5);
}

TEST_F(ManyRanks, ShareLinesOfEachWidth) {
  synth("words", 45);
  const std::string train =
      std::string("train ocr --train words/labels.txt --test words/labels.txt --batch-size 4 ") +
      "--words-weight 1 --passes 2 --device cpu" + tiny_line_model + " --out ";
  const json alone = result(train + "one");
  const json together = result(train + "two", on_ranks(2));
  EXPECT_EQ(together["samples"], 180);
  EXPECT_EQ(together["updates"], alone["updates"]);
}

TEST_F(ManyRanks, ReportABadSampleWithItsRankOrSkipIt) {
  synth("words", 9);
  folder.write("words/images/word_000004.png", "damaged");
  folder.write("words/images/word_000009.png", "damaged");
  const std::string train =
      std::string("train ocr --train words/labels.txt --shuffle 0 --passes 1 --device cpu") + tiny_model;
  const Outcome failed = run(train + " --out failed --batch-size 4", on_ranks(2));
  EXPECT_EQ(failed.status, 1);
  EXPECT_THAT(failed.log, HasSubstr("rank 1: words/labels.txt:4: decode_image: "));

  // The first rank saves the update before the bad sample, and the run goes on from there.
  const Outcome later = run(train + " --out later --batch-size 2", on_ranks(2));
  EXPECT_THAT(later.log, HasSubstr("Saved after update 1.\nrank 1: words/labels.txt:4: decode_image: "));
  EXPECT_THAT(later.log,
              HasSubstr(": mpirun -np 2 " COMMAND " train ocr --out later --resume --on-error skip\n"));
  EXPECT_EQ(result("train ocr --out later --resume --on-error skip", on_ranks(2))["weights_digest"],
            result(train + " --out whole --batch-size 2 --on-error skip", on_ranks(2))["weights_digest"]);

  const json skipping =
      result(train + " --out run --batch-size 4 --on-error skip --test words/labels.txt", on_ranks(2));
  EXPECT_EQ(skipping["samples"], 7);
  EXPECT_EQ(skipping["updates"], 2);
  EXPECT_EQ(skipping["skipped"], 2);
  EXPECT_EQ(skipping["test_skipped"], 2);
  EXPECT_THAT(folder.read("run/quarantine.txt.1"), HasSubstr("labels.txt:4: "));
  EXPECT_NEAR(result("eval run/latest.tar.gz words/labels.txt --on-error skip")["cost"], skipping["cost"],
              1e-4);
}

TEST_F(ManyRanks, EndWhenOneIsKilledAndResumeAsAnotherNumber) {
  write_clicks(4000);
  const std::string train =
      "train ctr --train clicks.txt --device cpu --batch-size 8 --passes 1 --resume --out ";
  result(train + "whole");
  // Rank 1 dies once there is a checkpoint. Saving after every batch keeps the run from ending first.
  folder.write("doomed.sh", R"(
    if [ "$OMPI_COMM_WORLD_RANK" = 1 ]; then (until [ -e run/latest.tar.gz ]; do sleep 0.01; done; kill -9 $$) & fi
    exec "$@")");
  EXPECT_EQ(run(train + "run --save-every 1", on_ranks(2) + " sh doomed.sh").status, 128 + 9);
  const json resumed = result(train + "run", on_ranks(3));
  EXPECT_THAT(resumed["samples"].get<int>(), testing::AllOf(testing::Gt(0), testing::Lt(4000)));
  EXPECT_EQ(resumed["updates"], 500);
  EXPECT_LT(largest_difference("whole", "run"), 1e-3);
}

TEST_F(ManyRanks, SaveWhenOneIsWarned) {
  write_clicks(4000);
  const std::string train =
      "train ctr --train clicks.txt --test clicks.txt --device cpu --batch-size 8 --passes 20 --log-period 1 "
      "--out ";
  folder.write("warned.sh", R"(
    if [ "$OMPI_COMM_WORLD_RANK" = 1 ]; then (until [ -s run/metrics.jsonl ]; do sleep 0.01; done; kill -USR1 $$) & fi
    exec "$@")");
  EXPECT_THAT(run(train + "run", on_ranks(2) + " sh warned.sh").log,
              HasSubstr("interrupted, and saved after update"));
  EXPECT_EQ(result("train ctr --out run --resume", on_ranks(2))["weights_digest"],
            result(train + "whole", on_ranks(2))["weights_digest"]);
}

TEST_F(ManyRanks, RefuseToDisagreeOrToRunApart) {
  write_clicks(20);
  const std::string train = "train ctr --train clicks.txt --device cpu --out run";
  EXPECT_THAT(run(train + " --seed 1 : -np 1 '" COMMAND "' " + train, on_ranks(1)).log,
              HasSubstr("rank 1: here seed is 0, but on rank 0 seed is 1"));
  EXPECT_THAT(
      run(train + " --schedule constant : -np 1 '" COMMAND "' " + train + " --schedule constant --passes 2",
          on_ranks(1))
          .log,
      HasSubstr("rank 1: here passes is 2"));
  EXPECT_THAT(run(train, "PMI_SIZE=4").log, HasSubstr("4 processes were launched, but MPI has joined 1"));

  const Outcome without_pmix = run(train, "SLURM_STEP_NUM_TASKS=4");
  EXPECT_EQ(without_pmix.status, 1);
  EXPECT_THAT(without_pmix.log, testing::StartsWith("srun has started these ranks without PMIx"));
  EXPECT_THAT(without_pmix.log, HasSubstr("srun --mpi=pmix"));

  for (const std::string around : {"", "SLURM_STEP_NUM_TASKS=2 TORCHELASTIC_RUN_ID=a "}) {
    const Outcome under_torchrun = run(train, around + "RANK=0 WORLD_SIZE=4");
    EXPECT_EQ(under_torchrun.status, 1);
    EXPECT_THAT(under_torchrun.log,
                testing::AllOf(HasSubstr("mpirun"), HasSubstr("millstream.torch.DataLoader")));
  }
}

TEST_F(ManyRanks, EndWhenOneIsFrozenAndNameIt) {
  write_clicks(4000);
  folder.write("frozen.sh", R"(
    if [ "$OMPI_COMM_WORLD_RANK" = "$1" ]; then
      (until [ -s "run$1/metrics.jsonl" ]; do sleep 0.01; done; kill -STOP $$) &
    fi
    shift; exec "$@")");
  for (const std::string rank : {"0", "1"}) {
    const Outcome outcome =
        run("train ctr --train clicks.txt --device cpu --batch-size 8 --passes 1000 --stuck-minutes 0.01 "
            "--out run" +
                rank,
            on_ranks(2) + " sh frozen.sh " + rank);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.log,
                testing::ContainsRegex("the job is stuck.* rank " + rank + " on [^ ]+ [a-z]+ not answer"));
  }
}

TEST_F(ManyRanks, WaitForOneThatWorksButNotForOneThatIsIdle) {
  const auto alone = [this](const std::string& what) {
    return shell(on_ranks(2) + " '" LONE_RANK "' " + what);
  };
  for (const char* work : {"0 computes", "1 computes", "0 writes"}) {
    const Outcome outcome = alone(work);
    EXPECT_EQ(outcome.status, 0) << work << ": " << outcome.log;
  }
  for (const std::string rank : {"0", "1"}) {
    const Outcome outcome = alone(rank + " reads");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.log,
                testing::ContainsRegex("no rank has worked for 0.5 s: rank " + rank + " on [^ ]+ is idle\n"));
  }
}

TEST_F(ManyRanks, PassTheDoctor) {
  EXPECT_EQ(result("doctor --device cpu", on_ranks(3))["all_reduce"], "ok on 3 ranks, through MPI");
}

TEST_F(Training, TrainerCountGivesTheLineForSeveralGpus) {
  expect_failure(2, R"(train ctr --trainer_count 4 --use_gpu 1 --train "it's \$HOME" --out run)",
                 R"(millstream train ctr --use_gpu 1 --train 'it'\''s $HOME' --out run)");
  EXPECT_THAT(folder.read("err.log"), HasSubstr("run: mpirun -np 4 "));
}

}  // namespace
