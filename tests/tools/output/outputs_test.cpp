// No output destroys a file of the user's, and what is printed stays text.

#include <map>
#include <regex>

#include "tools/training.hpp"

namespace {

class Outputs : public Training {
 public:
  struct Flag {
    std::string command;
    std::string name;
    bool is_folder;
  };

  /// Those that the help lists as outputs, for this command and all below it.
  void find_flags(const std::string& command, std::vector<Flag>& flags) const {
    std::istringstream help(run(command + " --help").out);
    std::string section;
    for (std::string line; std::getline(help, line);) {
      std::smatch match;
      if (line.ends_with(':') && !line.starts_with(' ')) section = line;
      if (section == "Commands:" && std::regex_search(line, match, std::regex("^  ([a-z-]+)")))
        find_flags(command + (command.empty() ? "" : " ") + match.str(1), flags);
      if (section == "Outputs:" && std::regex_search(line, match, std::regex("^  (--[a-z-]+)")))
        flags.push_back({command, match.str(1), line.find("DIR") != std::string::npos});
    }
  }

  struct Use {
    std::string arguments;
    std::string input;
    std::string out = "";  // NOLINT(readability-redundant-string-init): it may then be left out.
  };

  /// How to run each command with success.
  std::map<std::string, Use> prepare_uses() const {
    synth("words", 6);
    write_digits("d", 20);
    write_avazu("raw.csv", 30);
    folder.write("criteo.csv", "label,I1\n0,1\n1,2\n");
    write_squad("squad.json", 6, 1);
    shell("tar -cf shard.tar words/images");
    result("prepare avazu raw.csv --out clicks --test-rows 5");
    result("prepare squad --train squad.json --glove glove.txt --out data");
    result(std::string("train ocr --train words/labels.txt --passes 1 --out model") + tiny_model);
    const std::map<std::string, Use> readers{
        {"ocr", {"words/labels.txt", "words/labels.txt"}},
        {"images", {"words/images --image-shape 8x8", "words/images/word_000002.png"}},
        {"mnist", {"d-images-idx3-ubyte", "d-labels-idx1-ubyte"}},
        {"ctr", {"clicks/train.txt", "clicks/train.txt"}},
        {"gnr", {"data/train", "data/train/0.json"}}};
    const auto training = [](const std::string& arguments, const std::string& input) {
      return Use{"--passes 1 --on-error skip --train " + arguments, input, "fresh"};
    };
    std::map<std::string, Use> uses{
        {"demo", {"", "words/labels.txt"}},
        {"dict", {"words/labels.txt", "words/labels.txt"}},
        {"synth", {"--count 2 --words glove.txt", "glove.txt"}},
        {"index", {"shard.tar", "shard.tar"}},
        {"prepare avazu", {"raw.csv --test-rows 5 --on-error skip", "raw.csv", "fresh"}},
        {"prepare table", {"raw.csv --label click --on-error skip", "raw.csv", "fresh"}},
        {"prepare criteo", {"criteo.csv --on-error skip", "criteo.csv", "fresh"}},
        {"prepare squad", {"--train squad.json --glove glove.txt --on-error skip", "glove.txt", "fresh"}},
        {"train ocr", training(std::string("words/labels.txt") + tiny_model, "words/labels.txt")},
        {"train mlp", training("d-images-idx3-ubyte --hidden 4", "d-images-idx3-ubyte")},
        {"train mlp-graph", training("d-images-idx3-ubyte --hidden 4", "d-images-idx3-ubyte")},
        {"train ctr", training("clicks/train.txt --preset paddle", "clicks/train.txt")},
        {"train gnr", training("data --hidden 2 --layers 1", "data/vocab.txt")},
        {"eval", {"model/latest.tar.gz words/labels.txt --on-error skip", "model/latest.tar.gz"}},
        {"infer", {"model/latest.tar.gz words/images --on-error skip", "words/images/word_000002.png"}},
        {"export", {"model/latest.tar.gz", "model/latest.tar.gz"}},
        {"inspect", {"model/latest.tar.gz", "model/latest.tar.gz"}}};
    for (const auto& [kind, use] : readers) {
      uses["read " + kind] = {use.arguments + " --on-error skip", use.input};
      uses["profile " + kind] = {use.arguments + " --on-error skip --passes 1", use.input};
    }
    return uses;
  }
};

TEST_F(Outputs, NoFlagReplacesAnInputOrAStrangersFile) {
  const std::map<std::string, Use> uses = prepare_uses();
  folder.write("thesis.txt", "Chapter one\nIt took four years.\n");
  std::vector<Flag> flags;
  find_flags("", flags);
  EXPECT_GT(flags.size(), 70);
  for (const auto& [command, name, is_folder] : flags) {
    const Use& use = uses.at(command);
    std::string line = command + ' ' + use.arguments;
    line += name == "--dump-config" ? " --task dump_config " : " ";
    line += use.out.empty() || name == "--out" ? "" : "--out fresh ";
    line += name + ' ';
    SCOPED_TRACE(line);
    const auto aimed_at = [&](const std::string& target) {
      shell("rm -rf fresh ctr_models*");
      return run(line + target);
    };
    for (const std::string& target : {use.input, std::string("thesis.txt")}) {
      const std::string before = folder.read(target);
      const Outcome outcome = aimed_at(target);
      ASSERT_EQ(folder.read(target), before);
      if (name == "--checkpoint-prefix") continue;  // It only says how other names start.
      EXPECT_EQ(outcome.status, 1);
      EXPECT_THAT(outcome.log, HasSubstr(target));
    }
    if (is_folder) continue;
    // It does replace an earlier output of its own.
    std::filesystem::remove(folder / "own");
    for (int time = 0; time < 2; ++time) EXPECT_EQ(aimed_at("own").status, 0) << folder.read("err.log");
  }
}

TEST_F(Outputs, EveryKindOfPredictionsIsKnownAgain) {
  prepare_uses();
  result("train mlp --train d-images-idx3-ubyte --passes 1 --out mlp");
  result("train ctr --train clicks/train.txt --passes 1 --out ctr");
  result("train gnr --train data --hidden 2 --layers 1 --passes 1 --out gnr");
  folder.write("context.txt", "Ada lives in Lima.");
  // Long files too, whose heads end within a line.
  synth("many", 200);
  write_digits("many", 100);
  write_avazu("many.csv", 900);
  write_squad("many.json", 300, 2);
  for (const std::string arguments :
       {"model/latest.tar.gz words/labels.txt --preset paddle", "mlp/latest.tar.gz many-images-idx3-ubyte",
        "ctr/latest.tar.gz many.csv", "gnr/latest.tar.gz squad.json", "gnr/latest.tar.gz many.json",
        "gnr/latest.tar.gz data/train --preset paddle",
        "gnr/latest.tar.gz --context context.txt --question Where", "model/latest.tar.gz many/images"}) {
    folder.write("predictions", "");
    for (int time = 0; time < 2; ++time)
      EXPECT_EQ(run("infer " + arguments + " --out predictions").status, 0) << folder.read("err.log");
  }
  for (int time = 0; time < 2; ++time) {
    result("inspect model/latest.tar.gz --matrices matrices");
    result("inspect mlp/latest.tar.gz --matrices wide");
    result("read ocr words/labels.txt --image-root words --sheet words/sheet.png");
  }
  for (const auto& [arguments, contents] :
       {std::pair{"infer model/latest.tar.gz words/images --out mine", "{\n\"1.jpg\": \"MILL\"\n}\n"},
        {"infer ctr/latest.tar.gz raw.csv --out mine", "0\n1\n1\n"},
        {"infer ctr/latest.tar.gz raw.csv --out mine", "0.123456\n7.5\n"},
        {"read ocr words/labels.txt --on-error skip --quarantine mine", "ERROR: config: no\nStarted.\n"},
        {"dict words/labels.txt --out mine", "0\n1\n1\n0\n"}}) {
    folder.write("mine", contents);
    expect_failure(1, arguments, "mine: the file already exists");
  }
  expect_failure(1, "profile ctr clicks/train.txt --html page --trace ./page", "both --html and --trace");
  expect_failure(1, "profile ctr clicks/train.txt --html predictions", "is not a profile's page");
  result("read images words/images --image-shape 8x8 --sheet words/images/sheet.png");
  expect_failure(1, "read images words/images --image-shape 8x8 --sheet words/images/sheet.png",
                 "replace an input");
}

TEST_F(Outputs, AStrangersFileInAFolderStays) {
  const std::map<std::string, Use> uses = prepare_uses();
  for (const auto& [command, flag, file] : {std::tuple{"read ocr", "--npy", "00000.image.npy"},
                                            {"inspect", "--matrices", "___conv_0__.w0.txt"},
                                            {"prepare avazu", "--out", "data.encoders.txt"},
                                            {"prepare squad", "--out", "vocab.txt"},
                                            {"synth", "--out", "labels.txt"},
                                            {"train ocr", "--out", "quarantine.txt"}}) {
    shell("rm -rf mine");
    const std::string path = std::string("mine/") + file;
    folder.write(path, "my notes\n");
    expect_failure(1, std::string(command) + ' ' + uses.at(command).arguments + ' ' + flag + " mine", path);
    EXPECT_EQ(shell("(ls -A mine; cat " + path + ")").out, std::string(file) + "\nmy notes\n");
  }
}

TEST_F(Outputs, AFailedWriteLeavesNothingBehind) {
  synth("words", 200);
  result(std::string("train ocr --train words/labels.txt --passes 1 --out model") + tiny_model);
  for (const std::string preload : {"", PLAIN_FILE_SYSTEM}) {
    for (const std::string command :
         {"infer model/latest.tar.gz words/labels.txt --out new/p.txt", "synth --out new"}) {
      const Outcome outcome = run(command, "ulimit -f 2; LD_PRELOAD=" + preload);
      EXPECT_EQ(outcome.status, 1);
      EXPECT_THAT(outcome.log, HasSubstr("File too large"));
      EXPECT_EQ(shell("ls -A new").out, "");
    }
  }
}

TEST_F(Outputs, TwoWritersIntoOneFolderNeverMix) {
  folder.write("two.sh", "for seed in 1 2; do '" COMMAND
                         "' synth --out two --count 300 --seed $seed >/dev/null && "
                         "echo $seed & done; wait");
  const std::string winner = shell("sh two.sh").out;
  ASSERT_THAT(winner, testing::AnyOf("1\n", "2\n"));
  result("synth --out one --count 300 --seed " + winner.substr(0, 1));
  EXPECT_EQ(shell("diff -r one two").out, "");
}

TEST_F(Outputs, AnExportGoesOnFromItsPosition) {
  synth("words", 10);
  const std::string read = "read ocr words/labels.txt --batch-size 3 --shuffle all --passes 2 --npy ";
  result(read + "whole");
  result(read + "parts --position place --max-batches 3");
  const std::string early = folder.read("place");
  result(read + "parts --position place --max-batches 1");
  folder.write("place", early);  // As if it had been killed between a batch and its position.
  result(read + "parts --position place");
  EXPECT_EQ(shell("diff -r whole parts").out, "");
  expect_failure(1, read + "whole --position place", "whole/sources.txt already exists");
}

TEST_F(Outputs, ControlCharactersStayText) {
  synth("words", 1);
  const std::string name = "a\tb\n\x1B[7m\xC2\x9B.png";
  const std::string spelt = R"(a\tb\n\x1b[7m\u009b.png)";
  folder.write("odd/" + name, folder.read("words/images/word_000001.png"));
  std::string list;
  for (int i = 0; i < 64; ++i) list += json{{"filename", "odd/" + name}, {"text", "\x1B\tx"}}.dump() + '\n';
  folder.write("list.jsonl", list);
  result(std::string("train ocr --train list.jsonl --passes 30 --learning-rate 0.01 --out run") + tiny_model);
  EXPECT_THAT(run("infer run/latest.tar.gz odd").out, testing::StartsWith("odd/" + spelt + "\t\\x1b\\tx\t"));
  EXPECT_EQ(result("infer run/latest.tar.gz odd")["predictions"][0]["text"], "\x1B\tx");

  folder.write("odd/" + name, "damaged");
  folder.write("other.txt", "x\n");
  for (const std::string arguments :
       {"read ocr list.jsonl", "read ocr list.jsonl --on-error skip --dict other.txt", "check list.jsonl",
        "infer run/latest.tar.gz odd --preset paddle", "eval run/latest.tar.gz list.jsonl"}) {
    const Outcome outcome = run(arguments);
    EXPECT_THAT(outcome.out + outcome.log, HasSubstr(spelt)) << arguments;
    EXPECT_EQ((outcome.out + outcome.log).find_first_of("\t\x1B\x9B"), std::string::npos) << arguments;
  }
}

}  // namespace
