#include "tools/training.hpp"

namespace {

TEST_F(Training, CtrLearnsFromPreparedRowsAndTakesRawOnes) {
  write_avazu("all.csv", 2300);
  shell("((head -1 all.csv; tail -300 all.csv) >tail.csv)");
  EXPECT_EQ(result("prepare avazu all.csv --out data --test-set-size 300")["train_samples"], 2000);
  expect_failure(1, "prepare avazu all.csv --out data", "already exists");
  const json trained =
      result("train ctr --train data/train.txt --test data/test.txt --out run --passes 1 --batch-size 16");
  EXPECT_GE(trained["auc"], 0.8);
  EXPECT_NEAR(trained["log_loss"], trained["cost"], 1e-6);

  std::filesystem::remove(folder / "data/data.encoders.txt");
  EXPECT_EQ(result("eval run/latest.tar.gz tail.csv")["auc"], trained["auc"]);
  const std::string predictions = run("infer run/latest.tar.gz tail.csv").out;
  EXPECT_EQ(std::ranges::count(predictions, '\n'), 300);
  result("infer run/latest.tar.gz data/infer.txt --out p.txt");
  EXPECT_EQ(folder.read("p.txt"), predictions);

  result("read ctr data/test.txt --npy arrays --batch-size 100");
  EXPECT_THAT(folder.read("arrays/00002.lr_input.indices.npy"), HasSubstr("'shape': (200,)"));
}

TEST_F(Training, CtrTakesAnyTableAndReportsUnseenValues) {
  write_avazu("all.csv", 1000);
  const Outcome prepared =
      run("prepare table all.csv --label click --out data --cross site_id,banner_pos --drop id,C1");
  EXPECT_THAT(prepared.out, testing::ContainsRegex("site_id +category +8 values\n"));
  EXPECT_THAT(prepared.out, testing::ContainsRegex("site_id x banner_pos +category +16 values\n"));
  result("train ctr --train data/train.txt --out run --passes 2 --batch-size 16");
  const json clean = result("eval run/latest.tar.gz all.csv");
  EXPECT_GE(clean["auc"], 0.8);
  EXPECT_EQ(clean["unseen"], (json{{"banner_pos", 0}, {"site_id", 0}}));

  shell(R"((awk -F, '{ print $6 ";" $5 (NR > 1 ? ",0" : "") ";" $2 }' all.csv >resaved.csv))");
  EXPECT_EQ(result("eval run/latest.tar.gz resaved.csv")["cost"], clean["cost"]);
  folder.write("new.csv", "site_id,banner_pos\ns1,0\nt1,0\nt2,1\nt3,1\n");
  EXPECT_EQ(result("infer run/latest.tar.gz new.csv")["unseen"]["site_id"], 0.75);
  const Outcome inferred = run("infer run/latest.tar.gz new.csv");
  EXPECT_EQ(std::ranges::count(inferred.out, '\n'), 4);
  EXPECT_THAT(inferred.log, HasSubstr("warning: column 'site_id': 75% of the rows"));

  expect_failure(1, "train ctr --train all.csv --out other", "run 'prepare table' on it first");
  folder.write("data/none.txt", "\n");
  expect_failure(1, "read ctr data/none.txt", "data/none.txt: the file has no rows");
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
