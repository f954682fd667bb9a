#include "tools/training.hpp"

namespace {

TEST_F(Training, CtrLearnsFromPreparedRowsAndTakesRawOnes) {
  write_avazu("all.csv", 2300);
  write_avazu("head.csv", 300);
  EXPECT_EQ(result("prepare avazu all.csv --out data --test-set-size 300")["train_samples"], 2000);
  expect_failure(1, "prepare avazu all.csv --out data", "already exists");
  const json trained =
      result("train ctr --train data/train.txt --test data/test.txt --out run --passes 1 --batch-size 16");
  EXPECT_GE(trained["auc"], 0.8);
  EXPECT_NEAR(trained["log_loss"], trained["cost"], 1e-6);

  std::filesystem::remove(folder / "data/data.encoders.txt");
  EXPECT_EQ(result("eval run/latest.tar.gz head.csv")["auc"], trained["auc"]);
  const std::string predictions = run("infer run/latest.tar.gz head.csv").out;
  EXPECT_EQ(std::ranges::count(predictions, '\n'), 300);
  result("infer run/latest.tar.gz data/infer.txt --out p.txt");
  EXPECT_EQ(folder.read("p.txt"), predictions);

  result("read ctr data/test.txt --npy arrays --batch-size 100");
  EXPECT_THAT(folder.read("arrays/00002.lr_input.indices.npy"), HasSubstr("'shape': (400,)"));
}

TEST_F(Training, CtrRegressesOnRealClicks) {
  write_clicks(0);
  folder.write("clicks.txt", "1\t2:1\t0.25\n3\t4:1\t0.875\n");
  expect_failure(1, "train ctr --train clicks.txt --out run",
                 "clicks.txt:1: ctr_lines: field 3 (click): '0.25'");
  EXPECT_FALSE(exists("run"));
  result(
      "train ctr --train clicks.txt --out run --model-type regression --passes 30 --learning-rate 0.05 "
      "--epsilon 0");
  const json predictions = result("infer run/latest.tar.gz clicks.txt")["predictions"];
  EXPECT_NEAR(predictions[0], 0.25, 0.02);
  EXPECT_NEAR(predictions[1], 0.875, 0.02);
  expect_failure(1, "infer run/latest.tar.gz clicks.txt --model_type 0",
                 "--model-type is not the checkpoint's");
}

}  // namespace
