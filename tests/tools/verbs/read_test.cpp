#include "millstream/datasets.hpp"
#include "tools/command.hpp"

namespace {

class Read : public Command {
 protected:
  Read() { synth("words", 40); }

  const std::string images = "read images words --image-shape 32x16 --batch-size 8 ";
};

TEST_F(Read, TakesImagesFromAFolderFilesAPatternOrShardsAlike) {
  ASSERT_EQ(shell("cd words/images && tar cf ../../a.tar word_00000* && tar czf ../../b.tgz word_0000[1-4]* "
                  "&& cd ../..")
                .status,
            0);
  folder.write("words/images/._word_000001.png", "a resource fork");
  const auto digest = [this](const std::string& inputs) {
    return result("read images --image-shape 32x16 " + inputs)["digest"];
  };
  EXPECT_EQ(digest("words/images/*.png"), digest("words"));
  EXPECT_EQ(digest("'words/*/*.png'"), digest("words"));
  EXPECT_EQ(digest("a.tar"), digest("words/images/word_00000*"));
  EXPECT_EQ(result("read images a.tar b.tgz --shuffle 10 --batch-size 1")["samples"], 40);
  ASSERT_EQ(shell("tar cf c.tar --transform 's/word_/word./' words").status, 0);
  EXPECT_EQ(result("read images c.tar --batch-size 1")["samples"], 40);
  EXPECT_NE(digest("words --augment"), digest("words"));
  EXPECT_NE(digest("words --fit start"), digest("words"));

  expect_failure(1, "read images words", "hint: give the images one size with --image-shape");
  expect_failure(1, "read images nowhere", "nowhere: glob_files: no file has that name");
  expect_failure(2, "read images a.tar words", "all tar shards, or none");
  folder.write("empty/notes.txt", "");
  expect_failure(1, "read images empty", "the input holds no sample");
}

TEST_F(Read, WritesArraysAndASheet) {
  folder.write("words/$(touch pwned)\n.png", folder.read("words/images/word_000001.png"));
  result(images + "--npy arrays --sheet sheet.png");
  EXPECT_THAT(folder.read("arrays/00004.image.npy"), HasSubstr("'shape': (8, 16, 32, 3)"));
  EXPECT_THAT(folder.read("arrays/sources.txt"),
              testing::StartsWith("words/$(touch pwned)\\n.png\nwords/images/word_000001.png\n"));
  EXPECT_FALSE(std::filesystem::exists(folder / "pwned"));
  const ms::Image sheet = ms::load_image({folder / "sheet.png"});
  EXPECT_GT(sheet.width * sheet.height, 41 * 32 * 16);
}

TEST_F(Read, ResumesAcrossPassesAndRefusesAnotherChain) {
  const std::string read = images + "--shuffle all --augment --passes 2 ";
  result(read + "--npy whole");
  EXPECT_EQ(result(read + "--npy first --position place --max-batches 3")["samples"], 24);
  expect_failure(1, read + "--position place --seed 1", "place: the position belongs to --seed 0");
  expect_failure(1, images + "--position place", "the position belongs to another chain");
  EXPECT_EQ(result(read + "--npy rest --position place --threads 1 --memory 1M")["samples"], 56);
  EXPECT_EQ(folder.read("first/sources.txt") + folder.read("rest/sources.txt"),
            folder.read("whole/sources.txt"));
  EXPECT_EQ(folder.read("rest/00006.image.npy"), folder.read("whole/00009.image.npy"));
  EXPECT_EQ(result(read + "--position place")["samples"], 0);
  expect_failure(1, read + "--position words/labels.txt",
                 "words/labels.txt: the file already exists, and is not a reader's position");
}

TEST_F(Read, GivesOneDigestWithAnyCache) {
  for (const std::string& read : {images + "--passes 3 --shuffle 9", images + "--passes 3 --augment --exact",
                                  std::string("read ocr words/labels.txt --passes 2")}) {
    const json plain = result(read)["digest"];
    for (const char* cache : {"memory", "kept", "kept"})
      EXPECT_EQ(result(read + " --cache " + cache)["digest"], plain) << read;
  }
  expect_failure(2, images + "--augment --cache memory", "needs --exact");
  expect_failure(1, images + "--cache words/labels.txt", "cache: Not a directory");
}

TEST_F(Read, SkipsBadSamplesAndListsThem) {
  folder.write("words/images/word_000002.png", "");
  folder.write("words/labels.txt", folder.read("words/labels.txt") + "no label\n");
  expect_failure(1, images, "the file is empty\nhint: --on-error skip drops such samples");
  const std::string read = "read ocr words/labels.txt --on-error skip ";
  const json skipping = result(read + "--passes 2 --quarantine bad.txt");
  EXPECT_EQ(skipping["samples"], 2 * 39);
  EXPECT_EQ(skipping["skipped"], 2 * 2);
  EXPECT_EQ(folder.read("bad.txt"),
            "words/labels.txt:2: decode_image: words/images/word_000002.png: the file is empty\n"
            "words/labels.txt:41: label_list: the line has no label\n");
  EXPECT_THAT(run(read).log, HasSubstr("warning: skipped words/labels.txt:2: "));
  expect_failure(2, images + "--quarantine bad.txt", "needs --on-error skip");
  expect_failure(1, read + "--max-skipped 0", "over the limit of 0%");

  EXPECT_EQ(result(std::string("train ocr --train words/labels.txt --out run --passes 1 --on-error skip") +
                   tiny_model)["skipped"],
            2);
  EXPECT_THAT(folder.read("run/quarantine.txt"), HasSubstr("words/labels.txt:41: "));
  const json readings = result("infer run/latest.tar.gz words/images --on-error skip")["predictions"];
  EXPECT_EQ(readings.size(), 39);
  EXPECT_EQ(readings[1]["image"], "words/images/word_000003.png");
}

TEST_F(Read, NamesTheMemoryThatABatchNeeds) {
  expect_failure(1, "read images words --image-shape 500x500 --memory 8M",
                 "holding 64 samples needs a memory limit of about 172M, but it is 8M");
  expect_failure(2, images + "--memory 512", "the least is 1M");
}

}  // namespace
