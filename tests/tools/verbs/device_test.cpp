#include "millstream/pipeline/detail/gpu_presence.hpp"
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

TEST_F(Command, FindsAGpuThatHasNoDriver) {
  const auto add_device = [this](const std::string& name, const char* vendor, const char* kind) {
    folder.write("pci/" + name + "/vendor", vendor);
    folder.write("pci/" + name + "/class", kind);
    return ms::detail::has_nvidia_card(folder / "pci");
  };
  EXPECT_FALSE(ms::detail::has_nvidia_card(folder / "pci"));
  EXPECT_FALSE(add_device("graphics of Intel's", "0x8086\n", "0x030000\n"));
  EXPECT_FALSE(add_device("bridge of NVIDIA's", "0x10de\n", "0x068000\n"));
  EXPECT_TRUE(add_device("GPU", "0x10de\n", "0x030200\n"));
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
            {"lines", std::string("ocr --train words/labels.txt --no-imitate") + tiny_line_model},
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
  EXPECT_THAT(fallen_back.log, HasSubstr("\nhint: install the whole of cuDNN 9\n"));
}

TEST_F(StandIn, ABrokenDriverIsWarnedOfOnceUnlessTheGpuIsHidden) {
  write_clicks(8);
  synth("words", 2);
  const std::string broken =
      "env -u CUDA_VISIBLE_DEVICES " + (late_gpu + std::string("STAND_IN_DRIVER=803 "));
  for (const char* arguments : {"train ctr --train clicks.txt --passes 1 --out run --resume",
                                "read ocr words/labels.txt --device auto"}) {
    const Outcome outcome = run(arguments, broken);
    EXPECT_EQ(outcome.status, 0) << arguments;
    EXPECT_THAT(outcome.log, testing::StartsWith("warning: using the CPU, because CUDA cannot be used: "));
    EXPECT_THAT(outcome.log, HasSubstr("\nhint: libcuda must have the version of the kernel's driver"));
    EXPECT_EQ(outcome.log.rfind("warning"), 0);
    for (const char* hidden : {"", "-1", "NoDevFiles"}) {
      EXPECT_THAT(run(arguments, broken + "CUDA_VISIBLE_DEVICES=" + hidden).log,
                  testing::Not(HasSubstr("warning")));
    }
  }
  EXPECT_EQ(run("doctor", broken).status, 1);
}

class StandInNccl : public StandIn {
 public:
#ifndef STAND_IN_HAS_NCCL
  void SetUp() override { GTEST_SKIP() << "built without NCCL"; }
#endif
};

TEST_F(StandInNccl, TheDoctorSumsOverTheGpusOfOneProcess) {
  EXPECT_EQ(result("doctor", late_gpu)["all_reduce"], "ok on 2 GPUs, through NCCL");
  const Outcome wrong = run("doctor", late_gpu + std::string("STAND_IN_NCCL=miscounts"));
  EXPECT_EQ(wrong.status, 1);
  EXPECT_THAT(wrong.log, HasSubstr("an all-reduce through NCCL gave wrong sums"));
}

class TwoGpuRanks : public StandInNccl {
 public:
  void SetUp() override {
    if (std::string_view(MPIEXEC).empty()) GTEST_SKIP() << "built without MPI";
    StandInNccl::SetUp();
  }

  static std::string on_gpus() { return on_ranks(2) + " env " + late_gpu; }
};

TEST_F(TwoGpuRanks, PassTheDoctor) {
  EXPECT_EQ(result("doctor", on_gpus())["all_reduce"], "ok on 2 ranks, through MPI and NCCL");
}

// Of eight samples in batches of seven, the ranks get unequal shares, and then one of them gets none.
TEST_F(TwoGpuRanks, LearnWhatTheyDoOnTheCpu) {
  for (const auto& [name, arguments] : prepare_models()) {
    std::filesystem::remove_all(folder / "runs");
    const std::string train =
        "train " + arguments + " --batch-size 7 --optimizer sgd --learning-rate 1e-3 --passes 2";
    const double with_gpus = result(train + " --out runs/a --device cuda", on_gpus())["cost"];
    const double with_cpus = result(train + " --out runs/b --device cpu", on_ranks(2))["cost"];
    EXPECT_NEAR(with_gpus / with_cpus, 1, 1e-4) << name;
    EXPECT_LT(largest_difference("runs/a", "runs/b"), 1e-4) << name;
  }
}

// After one step, whatever had gone through MPI would be the same with an NCCL that sums nothing.
TEST_F(TwoGpuRanks, SendSparseGradientsAndStatisticsThroughNccl) {
  const auto models = prepare_models();
  for (const std::string name : {"ctr", "ocr"}) {
    const auto trained = [&](const std::string& fault) {
      // The click-through model's last layer starts at 0, so the others have no gradient at first.
      const std::string out = name + fault;
      result("train " + models.at(name) + " --batch-size 8 --passes 3 --optimizer sgd --out " + out,
             on_gpus() + "STAND_IN_NCCL=" + fault);
      return ms::Checkpoint::load(folder / (out + "/latest.tar.gz"));
    };
    const ms::Checkpoint summed = trained("none");
    const ms::Checkpoint apart = trained("miscounts");
    int compared = 0;
    for (const ms::Parameter& parameter : summed.parameters()) {
      if (name == "ocr" && parameter.trainable) continue;
      EXPECT_NE(summed[parameter.name], apart[parameter.name]) << parameter.name;
      ++compared;
    }
    EXPECT_GT(compared, 1) << name;
  }
}

TEST_F(TwoGpuRanks, EndWhenNcclHangsOrFails) {
  write_clicks(8);
  const std::string train = "train ctr --train clicks.txt --stuck-minutes 0.01 --out ";
  const Outcome hung = run(train + "hung", on_gpus() + "STAND_IN_NCCL=hangs");
  EXPECT_EQ(hung.status, 1);
  EXPECT_THAT(hung.log, testing::ContainsRegex("the job is stuck.*rank 1 on [^ ]+ waits for its GPU"));

  const Outcome failed = run(train + "failed", on_gpus() + "STAND_IN_NCCL=fails");
  EXPECT_EQ(failed.status, 1);
  EXPECT_THAT(failed.log, HasSubstr("an exchange between GPUs has failed: remote process exited"));
}

}  // namespace
