#include "millstream/tasks/mlp.hpp"

#include "millstream/readers/resize.hpp"
#include "tools/training.hpp"

namespace {

TEST_F(Training, BothMlpsLearnAndPredictFromTheirCheckpoints) {
  write_digits("a", 600);
  write_digits("b", 50);
  for (const std::string model : {"mlp-graph", "mlp"}) {
    const std::string train =
        "train " + model + " --train a-images-idx3-ubyte --test b-images-idx3-ubyte --out ";
    const json trained = result(train + model);
    EXPECT_GE(trained["accuracy"], 0.95);
    EXPECT_EQ(result("eval " + model + "/best.tar.gz b-images-idx3-ubyte")["accuracy"], trained["accuracy"]);
    EXPECT_EQ(result("inspect " + model + "/best.tar.gz")["weights_digest"], trained["weights_digest"]);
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

}  // namespace
