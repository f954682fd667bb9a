#include "tools/command.hpp"

#include <sched.h>

#include "millstream/readers/decode_image.hpp"
#include "millstream/tasks/ocr.hpp"

namespace {

TEST_F(Command, TrainsAModelThatReadsFromItsCheckpointAlone) {
  synth("train", 400);
  synth("test", 50, 1);
  const json trained = result(
      std::string("train ocr --train train/labels.txt --dict run/dictionary.txt --test test/labels.txt --out "
                  "run --passes 12 --learning-rate 0.01") +
      tiny_model);
  EXPECT_GE(trained["accuracy"], 0.9);
  EXPECT_EQ(trained["samples"], 4800);
  EXPECT_THAT(trained["input_wait"].get<double>(), testing::AllOf(testing::Gt(0), testing::Lt(1)));
  EXPECT_THAT(folder.read("err.log"),
              testing::ContainsRegex("pass 2/12, batch 25: cost [0-9.]+, [0-9]+ samples/s, [0-9:]+ left\n"));
  EXPECT_THAT(folder.read("run/dictionary.txt"), testing::EndsWith("<unk>\t0\n"));

  std::filesystem::rename(folder / "run/best.tar.gz", folder / "model");
  std::filesystem::remove_all(folder / "run");
  EXPECT_EQ(result("eval model test/labels.txt --batch-size 7")["accuracy"], trained["accuracy"]);

  const json readings = result("infer model test/labels.txt")["predictions"];
  const auto right =
      std::ranges::count_if(readings, [](const json& row) { return row["text"] == row["label"]; });
  EXPECT_DOUBLE_EQ(static_cast<double>(right) / 50, trained["accuracy"].get<double>());

  const std::string image = readings[0]["image"];
  const std::string text = readings[0]["text"];
  const std::string columns = run("infer model " + image).out.substr(image.size());
  EXPECT_THAT(columns, testing::MatchesRegex("\t" + text + "\t[01]\\.[0-9]{4}\n"));
  folder.write("scans/unnamed", folder.read(image));
  folder.write("scans/notes.txt", "text");
  EXPECT_EQ(run("infer model scans/unnamed").out, "scans/unnamed" + columns);
  EXPECT_EQ(run("infer model scans").out, "scans/unnamed" + columns);
  EXPECT_EQ(run("infer model test/images").out, run("infer model test/labels.txt").out);
  EXPECT_EQ(ms::Ocr::load(folder / "model").predict(ms::load_image({folder / image})).text, text);

  // Case and punctuation count against only the first two figures.
  std::string folded = text + "!";
  for (char& c : folded) c = static_cast<char>(std::tolower(c));
  folder.write("folded.txt", image + "\t" + folded + "\n");
  const json scores = result("eval model folded.txt");
  EXPECT_EQ(scores["accuracy"], 0);
  EXPECT_GT(scores["cer"], 0);
  EXPECT_EQ(scores["folded_accuracy"], 1);
  EXPECT_THAT(folder.read("err.log"), HasSubstr("not in the dictionary, and so <unk>: "));
}

TEST_F(Command, TrainsToTheSameWeightsOnAnyNumberOfThreads) {
  synth("words", 70);
  const auto digest = [&](const std::string& flags) {
    return result("train ocr --train words/labels.txt --passes 2 --device cpu " + flags +
                  tiny_model)["weights_digest"];
  };
  const json one = digest("--out a --threads 1");
  EXPECT_EQ(digest("--out b --threads 8"), one);
  EXPECT_EQ(folder.read("a/latest.tar.gz"), folder.read("b/latest.tar.gz"));
  EXPECT_NE(digest("--out c --seed 1"), one);
  EXPECT_NE(digest("--out d --optimizer momentum"), one);
  expect_failure(1, "train ocr --train words/labels.txt --out a", "a/latest.tar.gz already exists");
}

TEST_F(Command, ReadsOneDigestPerSeedAndPass) {
  synth("words", 300);
  const std::string read = "read ocr words/labels.txt --shuffle 50 --batch-size 32 ";
  const json first = result(read + "--threads 1");
  EXPECT_EQ(first["samples"], 300);
  EXPECT_EQ(first["batches"], 10);
  EXPECT_EQ(result(read + "--threads 2")["digest"], first["digest"]);
  EXPECT_EQ(result(read + "--threads 8")["digest"], first["digest"]);
  EXPECT_EQ(result(read, "taskset -c " + std::to_string(sched_getcpu()))["digest"], first["digest"]);
  EXPECT_NE(result(read + "--seed 1")["digest"], first["digest"]);
  EXPECT_NE(result(read + "--pass 1")["digest"], first["digest"]);

  result("read ocr words/labels.txt --npy arrays --image-shape 10x4");
  expect_failure(1, "read ocr words/labels.txt --npy arrays", "arrays/sources.txt already exists");
  EXPECT_THAT(folder.read("arrays/00004.image.npy"), HasSubstr("'shape': (44, 4, 10, 1)"));
  EXPECT_THAT(folder.read("arrays/00004.label.offsets.npy"), HasSubstr("'shape': (45,)"));
  EXPECT_THAT(folder.read("arrays/sources.txt"), testing::EndsWith("words/labels.txt:300\n"));
}

TEST_F(Command, NamesFileLineAndCauseOfBadData) {
  synth("words", 1);
  const std::string png = folder.read("words/images/word_000001.png");
  folder.write("good.png", png);
  folder.write("empty.png", "");
  folder.write("cut.png", png.substr(0, png.size() / 2));
  for (const auto& [line, message] : {
           std::pair{"none.png, \"A\"", "gt.txt:2: decode_image: none.png: No such file or directory\n"},
           {"empty.png, \"A\"", "gt.txt:2: decode_image: empty.png: the file is empty\n"},
           {"cut.png, \"A\"", "gt.txt:2: decode_image: cut.png: the file ends inside its pixel data\n"},
           {"good.png \"A\"", "gt.txt:2: label_list: the line has no label\nhint: "},
       }) {
    folder.write("gt.txt", std::string("good.png, \"A\"\n") + line);
    expect_failure(1, "read ocr gt.txt", message);
    expect_failure(1, std::string("train ocr --train gt.txt --out run") + tiny_model, message);
  }
  expect_failure(1, "eval good.png gt.txt", "good.png: not a tar file");
  folder.write("empty.txt", "");
  expect_failure(1, "read ocr empty.txt", "empty.txt: the list has no labelled image");
  expect_failure(1, "synth --out words", "words/labels.txt already exists");
  folder.write("test.txt", "cut.png\tA\n");
  expect_failure(1, "train ocr --train words/labels.txt --test test.txt --out early",
                 "test.txt:1: decode_image");
  EXPECT_FALSE(std::filesystem::exists(folder / "early"));
}

TEST_F(Command, ReportsLabelsThatItLeavesOut) {
  synth("words", 1);
  folder.write("words/gt.txt",
               "images/word_000001.png\tAB\nimages/word_000001.png\tAAAAAAA\nimages/word_000001.png\t\n");
  const json trained =
      result(std::string("train ocr --train words/gt.txt --out run --passes 1") + tiny_model);
  EXPECT_EQ(trained["left_out"], 1);
  EXPECT_GT(trained["cost"], 0);
  EXPECT_THAT(folder.read("err.log"),
              HasSubstr("words/gt.txt:2: warning: the label is too long for 12 frames"));
  EXPECT_THAT(folder.read("err.log"), HasSubstr("words/gt.txt:3: warning: the label is empty"));
}

TEST_F(Command, DrawsABarOnlyOnATerminal) {
  synth("words", 20);
  const std::string train = std::string("train ocr --train words/labels.txt --passes 1") + tiny_model;
  EXPECT_THAT(run(train + " --out a").log, testing::Not(HasSubstr("\r")));
  EXPECT_THAT(
      shell("TERM=xterm script -qec \"'" COMMAND "' " + train + " --out b\" /dev/null").out,
      testing::ContainsRegex("\rpass 1/1 \\[#+\\.+\\] +80% cost [0-9.]+, [0-9]+ samples/s, [0-9:]+ left"));
}

TEST_F(Command, BuildsAndExtendsADictionary) {
  folder.write("a.txt", "1.png, \"ab\"\n");
  folder.write("b.txt", "2.png\tb\n");
  folder.write("c.txt", "3.png\tc\n");
  EXPECT_EQ(result("dict a.txt b.txt --out d.txt")["entries"], 3);
  EXPECT_EQ(result("dict c.txt --out d.txt")["added"], 1);
  EXPECT_EQ(folder.read("d.txt"), "b\t2\na\t1\n<unk>\t0\nc\t1\n");
  expect_failure(1, "dict b.txt --out a.txt", R"(a.txt:1: '1.png, "ab"' is not one symbol)");
  EXPECT_EQ(folder.read("a.txt"), "1.png, \"ab\"\n");
}

TEST_F(Command, DemoReadsMostUnseenWords) { EXPECT_GE(result("demo")["accuracy"], 0.8); }

}  // namespace
