#include "tools/command.hpp"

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

TEST_F(Command, CarriesBatchesThroughTheDriverModule) {
#ifdef MOCK_DRIVER
  const std::string mock = "LD_LIBRARY_PATH='" MOCK_DRIVER "'";
  synth("words", 200);
  const std::string read = "read ocr words/labels.txt --shuffle all --batch-size 8 --device ";
  const json on_gpu = result(read + "auto --npy arrays", mock);
  EXPECT_EQ(on_gpu["device"], "cuda:0");
  EXPECT_EQ(on_gpu["digest"], result(read + "cpu")["digest"]);
  EXPECT_EQ(result("doctor --device cpu", mock)["cuda:0"], "Mock GPU, sm_99, 1024 MiB, driver for CUDA 13.1");

  const Outcome starved = run(read + "cuda", mock + " MOCK_GPU_BYTES=1000");
  EXPECT_EQ(starved.status, 1);
  EXPECT_THAT(starved.log, HasSubstr("not enough GPU or pinned memory for a batch size of 8"));

  // cuDNN cannot run on this driver.
  const std::string train =
      std::string("train ocr --train words/labels.txt --passes 1 --out run") + tiny_model;
  EXPECT_EQ(run(train + " --device cuda", mock).status, 1);
  const Outcome fallen_back = run(train, mock);
  EXPECT_EQ(fallen_back.status, 0);
  EXPECT_THAT(fallen_back.log, HasSubstr("warning: using the CPU, because CUDA cannot be used: "));
#else
  GTEST_SKIP() << "built without CUDA";
#endif
}

}  // namespace
