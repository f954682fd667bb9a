// What one step of `train`, at its defaults, asks of the GPU of tests/stand_in.

#include "tools/training.hpp"

namespace {

class GpuStep : public Training {
 public:
#ifdef STAND_IN
  static constexpr const char* counting_gpu = "LD_PRELOAD='" STAND_IN "' STAND_IN_COUNTS=counts ";
#else
  static constexpr const char* counting_gpu = "";
  void SetUp() override { GTEST_SKIP() << "built without CUDA"; }
#endif

  struct Counts {
    double launches;
    double blocking_transfers;
  };

  /// What a run on twice the samples adds for each update. `write(name, count)` writes so many samples, and
  /// returns the input to train on.
  Counts count_a_step(const std::string& model, int samples,
                      const std::function<std::string(const std::string&, int)>& write) const {
    const auto run_on = [&](const std::string& name, int count) {
      const json report = result(
          "train " + model + " --train " + write(name, count) + " --device cuda --passes 1 --out run_" + name,
          counting_gpu);
      json counts = json::parse(folder.read("counts"));
      counts["updates"] = report["updates"];
      return counts;
    };
    const json fewer = run_on("fewer", samples);
    const json more = run_on("more", 2 * samples);
    const auto added = [&](const char* key) { return more[key].get<double>() - fewer[key].get<double>(); };
    const Counts counts{added("launches") / added("updates"), added("blocking") / added("updates")};
    RecordProperty("launches", testing::PrintToString(counts.launches));
    return counts;
  }
};

TEST_F(GpuStep, OfTheMlp) {
  const Counts counts = count_a_step("mlp", 256, [&](const std::string& name, int count) {
    write_digits(name, count);
    return name + "-images-idx3-ubyte";
  });
  EXPECT_LT(counts.launches, 40);
  EXPECT_EQ(counts.blocking_transfers, 0);
}

TEST_F(GpuStep, OfTheClickThroughModel) {
  const Counts counts = count_a_step("ctr", 2048, [&](const std::string&, int count) {
    write_clicks(count);
    return "clicks.txt";
  });
  EXPECT_LT(counts.launches, 80);
  EXPECT_EQ(counts.blocking_transfers, 0);
}

TEST_F(GpuStep, OfTheTextRecogniser) {
  const Counts counts = count_a_step("ocr", 16, [&](const std::string& name, int count) {
    synth(name, count);
    return name + "/labels.txt";
  });
  EXPECT_LT(counts.launches, 350);
  EXPECT_EQ(counts.blocking_transfers, 0);
}

TEST_F(GpuStep, OfTheQuestionAnswerer) {
  const Counts counts = count_a_step("gnr", 32, [&](const std::string& name, int count) {
    write_squad("train.json", count, 1);
    result("prepare squad --train train.json --glove glove.txt --out " + name);
    return name;
  });
  EXPECT_LT(counts.launches, 2000);
  EXPECT_EQ(counts.blocking_transfers, 1) << "only the starts that the search kept are waited for";
}

}  // namespace
