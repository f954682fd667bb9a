#include "tools/training.hpp"

namespace {

using testing::ContainsRegex;

TEST_F(Training, EveryCommandOfThePaddlePageRuns) {
  write_digits("train", 200);
  write_digits("t10k", 20);
  write_avazu("train.csv", 1200);
  write_squad("data/train.json", 4, 1);
  write_squad("data/dev.json", 2, 2);
  for (const std::string set : {"train", "test"}) {
    synth(set, 3);
    std::filesystem::rename(folder / (set + "/labels.txt"), folder / (set + "/gt.txt"));
  }
  ASSERT_EQ(shell("gzip *-ubyte").status, 0);

  const Outcome outcome = run_page("reference/paddle.md");
  ASSERT_EQ(outcome.status, 0) << outcome.log;

  const std::string cost = "[0-9]+\\.[0-9]{6}";
  for (
      const std::string& line : {
          "Pass 4, Batch 0, Cost " + cost + ", \\{'classification_error_evaluator': ",
          "pass\\[1\\] batch_id\\[0\\]\ncost=" + cost + " error_rate=",
          "Pass 9, batch 0, Samples 30, Cost " + cost + ", Eval \\{",
          "Test 9, Cost " + cost + ", Eval \\{",
          "Pass 0, Samples 1000, Cost " + cost + ", \\{'auc': ",
          "Test 0-0, Cost " + cost + ", \\{'auc': ",
          std::string(R"(Op\(@GENERATED_BACKWARD@\), inputs)"),
          std::string(
              R"(    Op\(sgd\), inputs:\{grad\[fc_0.w@GRAD\], param\[fc_0.w\]\}, outputs:\{param_out\[fc_0.w\]\}\.)"),
      }) {
    EXPECT_THAT(outcome.log, ContainsRegex('\n' + line));
  }
  EXPECT_THAT(outcome.out,
              ContainsRegex("\n\nOutput Transcription: [^\n]*\nTarget Transcription: [AB7\"]+\n"));
  for (const char* name :
       {"models/params_pass_0.tar.gz", "models/params_pass_4.tar.gz", "graph/params_pass_1.tar.gz",
        "gnr_models/pass_00001.tar.gz", "ocr_models/params_pass_00000.tar.gz"})
    EXPECT_TRUE(exists(name)) << name;
  EXPECT_THAT(shell("ls").out, ContainsRegex("ctr_models-pass-0-batch-0-test-" + cost + ".tar.gz"));
  EXPECT_EQ(std::ranges::count(folder.read("predictions.txt"), '\n'), 100);
  EXPECT_THAT(folder.read("output/data.meta.txt"), HasSubstr("lr_input_dim: 10040001"));

  EXPECT_EQ(folder.read("trainer_config.bin").size(), 723);
  // Without its extra members, the file is what PaddlePaddle would have saved.
  ASSERT_EQ(shell("tar xf models/latest.tar.gz && tar cf plain.tar ___*").status, 0);
  result("inspect plain.tar --topology again.bin --format paddle");
  EXPECT_EQ(folder.read("again.bin"), folder.read("trainer_config.bin"));
}

}  // namespace
