// examples/own_model.cpp adds a model to the command, in one file and from public headers alone.

#include <regex>

#include "tools/training.hpp"

namespace {

class OwnModel : public Training {
 public:
  OwnModel() { program = OWN_MODEL; }

  /// Three clouds, whose points come in turn.
  void write_points(const std::string& name, int count) const {
    ms::Random random({static_cast<std::uint64_t>(count)});
    std::ostringstream lines;
    for (int i = 0; i < count; ++i) {
      lines << (i % 3 == 1 ? 8 : 0) + random.normal() << ' ';
      lines << (i % 3 == 2 ? 8 : 0) + random.normal() << ' ' << i % 3 << '\n';
    }
    folder.write(name, lines.str());
  }
};

TEST_F(OwnModel, IsTrainedScoredAndUsedByTheCommandsVerbs) {
  write_points("train.txt", 300);
  write_points("test.txt", 60);
  const json trained = result("train points --train train.txt --test test.txt --classes 3 --out run");
  EXPECT_GE(trained["accuracy"], 0.95);
  const json scores = result("eval run/best.tar.gz test.txt");
  EXPECT_EQ(scores["accuracy"], trained["accuracy"]);
  EXPECT_EQ(scores["samples"], 60);

  folder.write("new.txt", "0 8\n0 0\n8 0\n");
  EXPECT_EQ(result("infer run/latest.tar.gz new.txt")["predictions"], json::array({2, 0, 1}));
  EXPECT_EQ(run("infer run/latest.tar.gz new.txt --first-class 1").out, "class 3\nclass 1\nclass 2\n");
  expect_failure(1, "infer run/latest.tar.gz new.txt --out test.txt", "is not a file of points' classes");
  expect_failure(1, "eval run/latest.tar.gz new.txt", "new.txt:1: parse: the line has no class");

  EXPECT_EQ(result("inspect run/latest.tar.gz --topology net.json")["model"], "points");
  EXPECT_EQ(json::parse(folder.read("net.json"))["operators"].back()["type"], "softmax");
}

TEST_F(OwnModel, AppearsInTheHelp) {
  const auto help = [this](const std::string& command) {
    return std::regex_replace(run(command + " --help").out, std::regex("\\s+"), " ");
  };
  EXPECT_THAT(help("train"), testing::ContainsRegex(" gnr .* points .* classifier of points in the plane"));
  EXPECT_THAT(help("train points"), testing::ContainsRegex(R"(--classes N [^.]*\. The default is 2\.)"));
  EXPECT_THAT(help("train points"),
              testing::ContainsRegex(R"(--learning-rate X [^-]* The default is 0\.1\.)"));
  EXPECT_THAT(help("infer"), HasSubstr("For points models: --first-class N "));
  EXPECT_THAT(help("infer"), HasSubstr("32 for ocr and gnr, 500 for points, or else 1000"));
}

TEST_F(OwnModel, HasItsFlagsKeptWithTheRun) {
  write_points("train.txt", 90);
  folder.write("run.toml", "classes = 3\nschedule = \"constant\"\ntrain = \"train.txt\"\n");
  const json whole = result("train points --config run.toml --passes 2 --out whole");
  result("train points --config run.toml --passes 1 --out halves");
  expect_failure(1, "train points --resume --out halves --classes 4", "would change the run");
  EXPECT_EQ(result("train points --resume --out halves --passes 2")["weights_digest"],
            whole["weights_digest"]);

  result("train points --config run.toml --passes 1 --preset paddle --out paddle");
  EXPECT_TRUE(exists("paddle/params_pass_0.tar.gz"));
}

TEST_F(OwnModel, NeitherTakesNorLendsAFlag) {
  write_points("points.txt", 6);
  write_clicks(6);
  result("train points --train points.txt --classes 3 --passes 1 --out points");
  result("train ctr --train clicks.txt --passes 1 --out ctr");
  expect_failure(2, "infer ctr/latest.tar.gz clicks.txt --first-class 1",
                 "--first-class is for points models");
  expect_failure(2, "eval points/latest.tar.gz points.txt --beam 2", "--beam is for ocr models");
  expect_failure(1, "infer points/latest.tar.gz points.txt --meta data.meta.txt",
                 "--meta is not the checkpoint's");

  program = COMMAND;
  expect_failure(1, "eval points/latest.tar.gz points.txt",
                 "model is points, which this program does not have");
}

}  // namespace
