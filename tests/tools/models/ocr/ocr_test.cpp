#include "millstream/tasks/ocr.hpp"

#include "millstream/readers/decode_image.hpp"
#include "tools/command.hpp"

namespace {

using testing::Pair;

TEST(TextScores, CountEachKindOfEdit) {
  const auto edits = [](const char* reading, const char* label) {
    auto values = ms::edit_scores(reading, label).values();
    return std::vector{values["substitution_error"], values["deletion_error"], values["insertion_error"],
                       values["error"], values["sequence_error"]};
  };
  EXPECT_THAT(edits("sitting", "kitten"), testing::ElementsAre(2.0 / 7, 0, 1.0 / 7, 3.0 / 7, 1));
  EXPECT_THAT(edits("", "abc"), testing::ElementsAre(0, 1, 0, 1, 1));
  EXPECT_THAT(edits("abc", ""), testing::ElementsAre(0, 0, 1, 1, 1));
  EXPECT_THAT(edits("xabc", "abcy"), testing::ElementsAre(0, 0.25, 0.25, 0.5, 1));
  // A deletion and an insertion would do as well, but substitutions are preferred.
  EXPECT_THAT(edits("ba", "ab"), testing::ElementsAre(1, 0, 0, 1, 1));
  EXPECT_THAT(edits("e\u0301", "é"), testing::Each(0));
  EXPECT_THAT(edits("", ""), testing::Each(0));
  EXPECT_THAT(ms::word_scores("open!", "OPEN").values(),
              testing::ElementsAre(Pair("accuracy", 0), Pair("cer", 1.25), Pair("folded_accuracy", 1),
                                   Pair("wer", 1)));
  EXPECT_EQ(ms::word_scores(" to  be ornot", "to be or not").values().at("wer"), 0.5);
}

class OcrCommand : public Command {
 public:
  /// Leaves a model that reads A, B, 7 and " in run/latest.tar.gz.
  void train_a_model() const {
    synth("train", 400);
    result(std::string("train ocr --train train/labels.txt --out run --passes 12 --learning-rate 0.01") +
           tiny_model);
  }
};

TEST_F(OcrCommand, DecodesWithABeamOrALexiconAndListsMistakes) {
  train_a_model();
  folder.write("words.txt", "AB7\n");
  result("synth --words words.txt --count 2 --out ab7");
  const std::string infer = "infer run/latest.tar.gz ab7/images/word_000001.png ";
  const json greedy = result(infer)["predictions"][0];
  EXPECT_EQ(greedy["text"], "AB7");
  EXPECT_GT(greedy["confidence"], 0.5);
  EXPECT_EQ(result(infer + "--beam 8")["predictions"][0], greedy);

  folder.write("lexicon.txt", "77\n\nzebra\nab\n");
  const json held = result(infer + "--lexicon lexicon.txt")["predictions"][0];
  EXPECT_EQ(held["text"], "AB");
  EXPECT_LT(held["confidence"], 0.5);
  EXPECT_THAT(folder.read("err.log"),
              HasSubstr("lexicon.txt:3: warning: the model's dictionary cannot spell"));
  folder.write("useless.txt", "zebra\n");
  expect_failure(1, infer + "--lexicon useless.txt", "useless.txt: the model's dictionary can spell none");
  expect_failure(1, infer + "--lexicon lexicon.txt --out lexicon.txt", "would replace an input");

  folder.write("ab7/wrong.txt",
               "images/word_000001.png\tAB\nimages/word_000001.png\tAB7\nimages/word_000002.png\tBBB\n");
  const json scores = result("eval run/latest.tar.gz ab7/wrong.txt --mistakes 1");
  EXPECT_DOUBLE_EQ(scores["insertion_error"], 1.0 / 9);
  ASSERT_EQ(scores["mistakes"].size(), 1);
  EXPECT_EQ(scores["mistakes"][0]["origin"], "ab7/wrong.txt:3");
  EXPECT_EQ(scores["mistakes"][0]["image"], "ab7/images/word_000002.png");
  EXPECT_EQ(result("eval run/latest.tar.gz ab7/wrong.txt --mistakes 9")["mistakes"].size(), 2);
}

TEST_F(OcrCommand, FineTunesOnNewSymbolsAndKeepsWhatItKnew) {
  train_a_model();
  result("synth --alphabet AB7X --min-length 1 --max-length 3 --count 300 --out more");
  const std::string tune = "train ocr --init run/latest.tar.gz --train more/labels.txt train/labels.txt ";
  result(tune + "--out still --passes 1 --learning-rate 1e-9");
  EXPECT_GE(result("eval still/latest.tar.gz train/labels.txt")["accuracy"], 0.9);
  ms::Ocr before = ms::Ocr::load(folder / "run/latest.tar.gz");
  const ms::Image word = ms::load_image({folder / "train/images/word_000001.png"});
  const auto larger = before.dictionary().extended({}, {.alphabet = "abcdefghijklmnopqrstuvwxyz"});
  EXPECT_NEAR(before.with_dictionary(larger).predict(word).confidence, before.predict(word).confidence, 1e-5);
  const ms::Ocr after = ms::Ocr::load(folder / "still/latest.tar.gz");
  EXPECT_EQ(after.dictionary().encode("AB7\""), before.dictionary().encode("AB7\""));
  EXPECT_EQ(after.dictionary().size(), before.dictionary().size() + 1);

  // The ids of another dictionary do not matter, nor does the images' width.
  folder.write("other.txt", "X\n7\n\"\nB\nA\n");
  const std::string flags =
      "--dict other.txt --image-shape 56x16 --out tuned --passes 3 --learning-rate 0.01 --resume";
  const json tuned = result(tune + flags);
  EXPECT_GE(result("eval tuned/latest.tar.gz more/labels.txt")["accuracy"], 0.9);
  expect_failure(1, tune + "--out wide --hidden 32", "leave out the flags that size the network");
  std::filesystem::remove_all(folder / "run");
  EXPECT_EQ(result(tune + flags)["weights_digest"], tuned["weights_digest"]);
}

TEST_F(OcrCommand, MixesListsAndRenderedWordsRepeatably) {
  synth("a,b", 20);
  synth("c", 30, 1);
  folder.write("words.txt", "Zoo\nNo 5\n");
  const std::string train =
      std::string("train ocr --train a,b/labels.txt --train c/labels.txt --passes 2 --device cpu") +
      tiny_model;
  const std::string mixed = train + " --augment --words words.txt --words-weight 1.5 --scene";
  const json first = result(mixed + " --out 1 --threads 1 --dict d.txt");
  EXPECT_EQ(first["samples"], 2 * (50 + 75));
  EXPECT_THAT(folder.read("d.txt"), HasSubstr("Z\t1\n"));
  EXPECT_EQ(result(mixed + " --out 2 --threads 4 --cache memory")["weights_digest"], first["weights_digest"]);
  EXPECT_EQ(result("train ocr --config 1/settings.toml --out 3")["weights_digest"], first["weights_digest"]);
  EXPECT_NE(result(train + " --out 4")["weights_digest"],
            result(train + " --out 5 --augment")["weights_digest"]);

  folder.write("words.txt", "No 5\nZoo\n");
  expect_failure(1, mixed + " --out 1 --resume", "the training data's hash");
  expect_failure(2, train + " --out 6 --scene", "--scene needs --words");
}

}  // namespace
