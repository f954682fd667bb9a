#include <sstream>

#include "millstream/tasks/mlp.hpp"
#include "tools/training.hpp"

namespace {

using testing::ContainsRegex;

TEST_F(Training, BothMlpsLearnAndPredictFromTheirCheckpoints) {
  write_digits("a", 600);
  write_digits("b", 50);
  for (const std::string model : {"mlp-graph", "mlp"}) {
    const std::string train =
        "train " + model + " --train a-images-idx3-ubyte --test b-images-idx3-ubyte --out ";
    const json trained = result(train + model);
    EXPECT_GE(trained["accuracy"], 0.95);
    EXPECT_EQ(result("eval " + model + "/latest.tar.gz b-images-idx3-ubyte")["accuracy"],
              trained["accuracy"]);
    EXPECT_EQ(result("inspect " + model + "/latest.tar.gz")["weights_digest"], trained["weights_digest"]);
  }

  const json predictions = result("infer mlp/latest.tar.gz b-images-idx3-ubyte")["predictions"];
  ASSERT_EQ(predictions.size(), 50);
  auto [image, label] = collect(ms::mnist(folder / "b-images-idx3-ubyte")).at(0);
  EXPECT_EQ(predictions[0]["label"], label);
  EXPECT_EQ(predictions[0]["probabilities"].size(), 10);

  // The same picture as a scan would have it: larger, in colour, and dark on light.
  for (std::uint8_t& pixel : image.pixels) pixel = 255 - pixel;
  ms::save_png(folder / "scan.png",
               ms::converted(ms::resized(image, {84, 84, ms::Interpolation::area}), ms::Color::rgb));
  EXPECT_THAT(run("infer mlp/latest.tar.gz scan.png").out,
              testing::StartsWith("scan.png\t" + std::to_string(label) + '\t'));
  EXPECT_THAT(shell("'" PREDICT_DIGIT "' mlp/latest.tar.gz scan.png").out,
              testing::StartsWith(std::to_string(label) + ", "));

  result("read mnist b-images-idx3-ubyte --npy arrays");
  EXPECT_THAT(folder.read("arrays/00000.image.npy"), HasSubstr("'shape': (50, 28, 28, 1)"));
}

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
  result("train ctr --train clicks.txt --out run --model-type regression --passes 30");
  const json predictions = result("infer run/latest.tar.gz clicks.txt")["predictions"];
  EXPECT_NEAR(predictions[0], 0.25, 0.02);
  EXPECT_NEAR(predictions[1], 0.875, 0.02);
  expect_failure(1, "infer run/latest.tar.gz clicks.txt --model_type 0",
                 "--model-type is not the checkpoint's");
}

TEST_F(Training, AnIndependentReaderAgreesWithInspect) {
  synth("words", 4);
  result(std::string("train ocr --train words/labels.txt --out run --passes 1") + tiny_model);
  const json contents = result("inspect run/latest.tar.gz --topology net.json --matrices values");
  std::string expected;
  for (const json& parameter : contents["parameters"]) {
    expected += parameter["name"].get<std::string>() + ' ' +
                ms::to_string(parameter["shape"].get<ms::Shape>()) + ' ' +
                std::to_string(parameter["min"].get<float>()) + " to " +
                std::to_string(parameter["max"].get<float>()) + '\n';
  }
  EXPECT_EQ(contents["parameters"].size(), 21);
  EXPECT_EQ(shell("python3 '" SOURCE_DIR "/tests/tools/read_checkpoint.py' run/latest.tar.gz").out, expected);

  EXPECT_EQ(json::parse(folder.read("net.json"))["operators"].back()["type"], "rowwise_add");
  EXPECT_EQ(std::ranges::count(folder.read("values/___fc_layer_0__.w1.txt"), '\n'), 24);
  expect_failure(1, "inspect run/latest.tar.gz --topology net.bin --format paddle",
                 "only a chain of dense layers");
}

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

  const Outcome outcome = run_page("paddle.md");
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
