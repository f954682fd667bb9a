#include "tools/training.hpp"

namespace {

// This hides any real GPU.
constexpr const char* no_gpu = "CUDA_VISIBLE_DEVICES=";

TEST_F(Command, WithoutAGpuUsesTheCpuUnlessCudaIsAskedFor) {
  synth("words", 5);
  const std::string train =
      std::string("train ocr --train words/labels.txt --passes 1 --out run") + tiny_model;
  for (const std::string& arguments :
       {train, std::string("read ocr words/labels.txt"), std::string("demo"), std::string("doctor")}) {
    const Outcome outcome = run(arguments + " --device cuda", no_gpu);
    EXPECT_EQ(outcome.status, 1) << arguments;
    EXPECT_THAT(outcome.log, testing::StartsWith("CUDA cannot be used: "));
  }
  EXPECT_FALSE(std::filesystem::exists(folder / "run"));
  EXPECT_THAT(run(train, no_gpu).log, HasSubstr("on cpu."));
  EXPECT_EQ(result("read ocr words/labels.txt --device auto", no_gpu)["device"], "cpu");

  const json doctor = result("doctor", no_gpu);
  EXPECT_EQ(doctor["gpus"], 0);
  EXPECT_GE(doctor["cores"], 1);
}

TEST_F(Command, LoadsNoNvidiaLibraryToStart) {
  const std::string loaded = run("--version", "LD_DEBUG=libs").log;
  EXPECT_THAT(loaded, HasSubstr("libmillstream_model.so"));
  EXPECT_THAT(loaded, testing::Not(testing::ContainsRegex("libcu(da|blas|dnn)")));
}

/// The real CUDA modules, on the GPU of tests/stand_in.
class StandIn : public Training {
 public:
#ifdef STAND_IN
  static constexpr const char* late_gpu = "LD_PRELOAD='" STAND_IN "' STAND_IN_LATE=all ";
#else
  static constexpr const char* late_gpu = "";
  void SetUp() override { GTEST_SKIP() << "built without CUDA"; }
#endif

  /// The arguments that train each model, on eight samples.
  std::map<std::string, std::string> prepare_models() const {
    synth("words", 8);
    write_digits("d", 8);
    write_clicks(8);
    write_squad("train.json", 8, 1);
    result("prepare squad --train train.json --glove glove.txt --out data");
    return {{"ocr", "ocr --train words/labels.txt --image-shape 32x16"},
            {"mlp", "mlp --train d-images-idx3-ubyte"},
            {"ctr", "ctr --train clicks.txt"},
            {"gnr", "gnr --train data --hidden 8 --shuffle 0"}};
  }
};

TEST_F(StandIn, CarriesBatchesAndPassesTheDoctor) {
  synth("words", 200);
  const std::string read = "read ocr words/labels.txt --shuffle all --batch-size 8 --device ";
  const json on_gpu = result(read + "auto --npy arrays", late_gpu);
  EXPECT_EQ(on_gpu["device"], "cuda:0");
  EXPECT_EQ(on_gpu["digest"], result(read + "cpu")["digest"]);
  const json doctor = result("doctor", late_gpu);
  EXPECT_EQ(doctor["cuda:0"], "Stand-in, sm_99, 1024 MiB, driver for CUDA 13.1");
  EXPECT_GT(doctor["operators"].size(), 30);

  const Outcome starved = run(read + "cuda", late_gpu + std::string("STAND_IN_BYTES=1000"));
  EXPECT_EQ(starved.status, 1);
  EXPECT_THAT(starved.log, HasSubstr("not enough GPU or pinned memory for a batch size of 8"));
}

TEST_F(StandIn, APartialCudnnIsFoundBeforeTraining) {
  write_clicks(8);
  folder.write("broken/libcudnn_heuristic.so.9", "not a library");
  const std::string partial = late_gpu + std::string("LD_LIBRARY_PATH=broken");
  const std::string train = "train ctr --train clicks.txt --passes 1 --out run";
  EXPECT_EQ(run(train + " --device cuda", partial).status, 1);
  const Outcome fallen_back = run(train, partial);
  EXPECT_EQ(fallen_back.status, 0);
  EXPECT_THAT(fallen_back.log,
              HasSubstr("warning: using the CPU, because CUDA cannot be used: libcudnn_heuristic"));
}

TEST_F(StandIn, TwoRanksLearnWhatTheyDoOnTheCpu) {
#ifdef STAND_IN_HAS_NCCL
  for (const auto& [name, arguments] : prepare_models()) {
    std::filesystem::remove_all(folder / "runs");
    const std::string train =
        "train " + arguments + " --batch-size 2 --optimizer sgd --learning-rate 1e-3 --passes 2";
    const double on_gpus =
        result(train + " --out runs/a --device cuda", on_ranks(2) + " env " + late_gpu)["cost"];
    const double on_cpus = result(train + " --out runs/b --device cpu", on_ranks(2))["cost"];
    EXPECT_NEAR(on_gpus / on_cpus, 1, 1e-4) << name;
  }
#else
  GTEST_SKIP() << "built without NCCL";
#endif
}

}  // namespace
