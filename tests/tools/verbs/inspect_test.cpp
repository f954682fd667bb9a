#include "tools/training.hpp"

namespace {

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

}  // namespace
