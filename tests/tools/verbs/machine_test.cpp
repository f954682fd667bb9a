#include "tools/command.hpp"

namespace {

using Machine = Command;

TEST_F(Machine, RanksDivideTheDefaultMemoryLimit) {
  synth("words", 200);
  // So many ranks that each one's share of any machine is too small for these batches.
  const std::string read = "read ocr words/labels.txt --image-shape 1000x1000 --batch-size 100";
  for (const std::string launcher : {"OMPI_COMM_WORLD_LOCAL_SIZE=100000", "LOCAL_WORLD_SIZE=100000",
                                     "SLURM_STEP_TASKS_PER_NODE='100000(x2),3'"})
    EXPECT_THAT(run(read, launcher).log, HasSubstr("needs a memory limit of about")) << launcher;
  EXPECT_EQ(result(read + " --memory 1G", "LOCAL_WORLD_SIZE=100000")["samples"], 200);
  EXPECT_EQ(result(read)["samples"], 200);
}

TEST_F(Machine, AnOlderProcessorGetsAMessage) {
#ifdef __AVX2__
  if (shell("command -v qemu-x86_64").status != 0) GTEST_SKIP() << "there is no qemu-x86_64";
  const Outcome outcome = run("--version", "qemu-x86_64 -cpu Nehalem");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.log, HasSubstr("needs a processor with avx2\n"));
#else
  GTEST_SKIP() << "built for any processor";
#endif
}

}  // namespace
