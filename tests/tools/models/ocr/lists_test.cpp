#include "tools/command.hpp"

namespace {

class Lists : public Command {
 public:
  /// Each finding's origin and kind.
  static std::vector<std::string> findings_in(const std::string& report) {
    std::vector<std::string> findings;
    const json parsed = json::parse(report);
    for (const json& finding : parsed["findings"])
      findings.push_back(finding["origin"].get<std::string>() + ' ' + finding["kind"].get<std::string>());
    return findings;
  }

  /// Different images, named 1.png and so on.
  void write_images(int count) const {
    synth("words", count);
    for (int i = 1; i <= count; ++i) {
      const std::string name = std::to_string(i) + ".png";
      folder.write(name, folder.read(std::string("words/images/word_00000").append(name)));
    }
  }
};

TEST_F(Lists, EveryCommandTakesTheFormTheRootAndTheEncoding) {
  synth("words", 1);
  folder.write("gt.txt", "word_000001.png\t\"\xC9\"\n");
  const std::string flags = " --list-format tab --image-root words/images --encoding latin1";
  expect_failure(
      1, "dict gt.txt --out d.txt",
      "gt.txt:1: label_list: the text is not UTF-8\nhint: name the list's encoding with --encoding");
  expect_failure(2, "dict gt.txt --out d.txt --encoding klingon", "the encoding 'klingon'");
  result("dict gt.txt --out d.txt --fold-case --format plain" + flags);
  EXPECT_EQ(folder.read("d.txt"), "\"\né\n<unk>\tfold-case\n");
  EXPECT_EQ(result("check gt.txt --dict d.txt" + flags)["usable"], 1);
  EXPECT_EQ(result("read ocr gt.txt" + flags)["samples"], 1);
  result("train ocr --train gt.txt --test gt.txt --dict d.txt --out run --passes 1" + flags + tiny_model);
  EXPECT_THAT(folder.read("err.log"), testing::Not(HasSubstr("not in the dictionary")));
  EXPECT_EQ(result("eval run/latest.tar.gz gt.txt" + flags)["samples"], 1);
  EXPECT_THAT(folder.read("err.log"), testing::Not(HasSubstr("not in the dictionary")));
  EXPECT_EQ(result("infer run/latest.tar.gz gt.txt" + flags)["samples"], 1);
}

TEST_F(Lists, DictReportsWhatItLeavesOut) {
  folder.write("gt.txt", "1.png\taaab\n2.png\n3.png\tcc\n");
  expect_failure(1, "dict gt.txt --out d.txt", "gt.txt:2: label_list: the line has no label");
  const json report = result("dict gt.txt --out d.txt --on-error skip --min-count 3");
  EXPECT_EQ(report["skipped"], 1);
  EXPECT_EQ(report["unknown"], 3);
  EXPECT_THAT(folder.read("err.log"), HasSubstr("'c' (2) 'b' (1)"));
}

TEST_F(Lists, DictKeepsTheIdsOfAPlainFile) {
  folder.write("keys.txt", "b\na\nb\n");
  folder.write("gt.txt", "1.png\tac\n");
  result("dict --from keys.txt --space --out d.txt");
  EXPECT_EQ(folder.read("d.txt"), "b\t0\na\t0\nb\t0\n \t0\n<unk>\t0\n");
  EXPECT_THAT(folder.read("err.log"), HasSubstr("d.txt:3: warning: no label is encoded to 'b'"));
  expect_failure(1, "dict --from keys.txt --out d.txt", "the ids in this dictionary would change");
  EXPECT_EQ(result("dict gt.txt --out keys.txt")["added"], 1);
  EXPECT_EQ(folder.read("keys.txt"), "b\na\nb\n<unk>\nc\n");
}

TEST_F(Lists, CheckGivesEachFindingItsLine) {
  write_images(4);
  folder.write("copy.png", folder.read("1.png"));
  folder.write("cut.png", folder.read("1.png").substr(0, 60));
  folder.write("gt.txt",
               "1.png\tab\nnone.png\tab\ncut.png\tab\nx.png\t\ncopy.png\tab\n1.png\tba\n2.png\taaab\n3."
               "png\tz\n4.png\n");
  folder.write("test.txt", "3.png\ta\n4.png\té\n");
  const Outcome outcome = run("check gt.txt --test test.txt --image-shape 20x16 --rare-below 2 --json");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.log, HasSubstr("training would fail: 3 of 11 samples cannot be read"));
  EXPECT_THAT(findings_in(outcome.out),
              testing::ElementsAre("gt.txt:9 bad_line", "gt.txt:2 missing_image", "gt.txt:3 unreadable_image",
                                   "gt.txt:4 empty_label", "gt.txt:7 too_long", "gt.txt:5 duplicate",
                                   "gt.txt:6 conflict", "test.txt:1 shared_image",
                                   "test.txt:2 unknown_symbol", "gt.txt:8 rare_symbol"));
  EXPECT_THAT(outcome.out, HasSubstr("'aaab' needs 6 frames, not 5; a width of 21 fits it"));
  expect_failure(1, "check test.txt --image-root words", "name it with --image-root");
  folder.write("empty.txt", "");
  EXPECT_THAT(run("check test.txt --test empty.txt").out, HasSubstr("the list has no labelled image"));
  EXPECT_EQ(run("check test.txt empty.txt").status, 1);
  EXPECT_EQ(result("check test.txt --image-shape 48x16 --filters 8")["frames"], 24);
}

TEST_F(Lists, CheckAgreesWithTrainingOnWhatFits) {
  write_images(2);
  // Two unknown symbols are equal neighbours, and so need a blank between them.
  folder.write("gt.txt", "1.png\ta\n2.png\taaxy\n");
  folder.write("d.txt", "a\n");
  const std::string flags = "gt.txt --dict d.txt --pooling 3x2,2x2 --image-shape ";
  for (const int width : {30, 31}) {
    const std::string shape = std::to_string(width) + "x16";
    const json checked = result(std::string("check ").append(flags).append(shape));
    EXPECT_EQ(checked["width_needed"], 31);
    EXPECT_EQ(checked["too_long"], 31 - width);
    const std::string train = "train ocr --filters 4,4 --hidden 4 --passes 1 --train ";
    EXPECT_EQ(
        result(std::string(train).append(flags).append(shape).append(" --out ").append(shape))["left_out"],
        31 - width);
  }
}

TEST_F(Lists, CheckFindsAndTrainWarnsOfLabelsThatTheImagesCannotShow) {
  write_images(4);
  folder.write("gt.txt", "1.png b'A'\n2.png b'B'3.png b'7'\n4.png b'x.png y'\n");
  EXPECT_THAT(findings_in(run("check gt.txt --image-shape 173x46 --rare-below 0 --json").out),
              testing::ElementsAre("gt.txt:2 joined_lines", "gt.txt label_pattern"));
  result(std::string("train ocr --train gt.txt --out run --passes 1") + tiny_model);
  EXPECT_THAT(folder.read("err.log"),
              HasSubstr("gt.txt:2: warning: the label holds the name of the image 3.png"));
  EXPECT_THAT(folder.read("err.log"),
              HasSubstr("gt.txt: warning: nearly all labels start with b' and end in '"));
}

TEST_F(Lists, ARunIsResumedAfterARepairButNotOnOtherImages) {
  synth("words", 12);
  synth("other", 12, 9);
  const std::string train =
      std::string("train ocr --train words/labels.txt --out run --schedule constant") + tiny_model;
  const std::string read = "read ocr words/labels.txt --batch-size 1 --max-batches 1 --position position";
  result(train + " --passes 1");
  result(read);
  folder.write("words/images/word_000001.png", folder.read("other/images/word_000001.png"));
  result(train + " --passes 2 --resume");
  result(read);
  ASSERT_EQ(shell("cp other/images/* words/images").status, 0);
  expect_failure(1, train + " --passes 3 --resume", "have been replaced");
  expect_failure(1, read, "have been replaced");
}

}  // namespace
