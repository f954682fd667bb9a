#include "millstream/tasks/gnr.hpp"
#include "support/squad.hpp"
#include "tools/training.hpp"

namespace {

using testing::ContainsRegex;

class Answering : public Training {
 public:
  static constexpr const char* small =
      " --hidden 12 --layers 1 --beam 16 --dropout 0 --score-dropout 0 --batch-size 8";

  Answering() {
    write_squad("train.json", 120, 1);
    write_squad("dev.json", 20, 2);
  }

  void prepare(const std::string& flags = "") const {
    result("prepare squad --train train.json --glove glove.txt --out data " + flags);
  }
};

TEST_F(Answering, LearnsAndAnswersFromItsCheckpointAlone) {
  prepare("--dev dev.json");
  EXPECT_EQ(result("read gnr data/train --shuffle all --threads 1")["digest"],
            result("read gnr data --shuffle all --threads 3")["digest"]);
  const json trained = result(std::string("train gnr --train data/train --test data/dev --out run --passes 8 "
                                          "--learning-rate 0.02 --average 0.2 --l2 1e-4 --capitals") +
                              small);
  EXPECT_GE(trained["f1"], 95);
  EXPECT_EQ(result("eval run/best.tar.gz data")["f1"], trained["f1"]);
  std::filesystem::remove_all(folder / "data");
  const json scores = result("eval run/best.tar.gz dev.json --batch-size 1");
  EXPECT_EQ(scores["f1"], trained["f1"]);

  result("infer run/best.tar.gz dev.json --out predictions.json");
  const json predictions = json::parse(folder.read("predictions.json"));
  EXPECT_EQ(result("infer run/best.tar.gz dev.json")["predictions"], predictions);
  double exact = 0;
  for (const ms::SquadQuestion& question : collect(ms::squad_questions(folder / "dev.json")))
    exact += predictions.at(question.id) == question.answers[0] ? 5 : 0;
  EXPECT_EQ(scores["exact_match"], exact);

  folder.write("story.txt", "\xEF\xBB\xBFZoë lives in Old Rome.\r\nBo lives in Old\r\n  Oslo.\r\n");
  const std::string ask =
      "infer run/latest.tar.gz --context story.txt --question 'Where does Bo live?' --top 2";
  EXPECT_THAT(run(ask).out, testing::MatchesRegex("[01]\\.[0-9]{4}\tOld Oslo\n0\\.[0-9]{4}\t[^\n]+\n"));
  const json best = result(ask)["answers"][0];
  EXPECT_EQ(best["text"], "Old\r\n  Oslo");
  EXPECT_EQ(best["start"], 36);
  folder.write("story.txt", "Zo\xEB lives in Old Rome.\r\nBo lives in Old\r\n  Oslo.\r\n");
  expect_failure(1, ask, "story.txt: the text is not UTF-8");
  EXPECT_EQ(result(ask + " --encoding latin1")["answers"][0], best);
}

TEST_F(Answering, UnseenWordsGetTheirVectors) {
  folder.write("story.txt", "Bo lives in Old Quito.");
  const auto answers = [this](const std::string& spare, const std::string& flags) {
    prepare("--spare-words " + spare);
    std::filesystem::remove_all(folder / "run");
    result(std::string("train gnr --train data --out run --passes 1") + small);
    return result("infer run/latest.tar.gz --context story.txt --question 'Where does Bo live?' " + flags);
  };
  const json kept = answers("100", "");
  EXPECT_NE(answers("0", ""), kept);
  EXPECT_EQ(answers("0", "--glove glove.txt"), kept);
}

TEST_F(Answering, RepeatsResumesAndStartsFromAnotherVocabulary) {
  prepare();
  const std::string train =
      "train gnr --train data --hidden 6 --layers 1 --beam 4 --schedule constant --average 0.5 --out ";
  const json whole = result(train + "whole --passes 2 --threads 3");
  result(train + "halves --passes 1 --threads 1");
  EXPECT_EQ(result(train + "halves --passes 2 --resume")["weights_digest"], whole["weights_digest"]);

  folder.write("train.json", one_question("Bo saw Quito.", "What did Bo see?", "Quito", 7));
  prepare();
  expect_failure(1, "eval whole/latest.tar.gz data/train", "another vocabulary");
  folder.write("apart/dev/0.json", folder.read("data/train/0.json"));
  expect_failure(1, "eval whole/latest.tar.gz apart/dev", "there is no vocab.txt beside it");
  result(train + "tuned --passes 1 --init whole/latest.tar.gz --learning-rate 1e-30");
  std::filesystem::remove(folder / "data/embeddings.npy");
  result(train + "again --passes 1 --init tuned/latest.tar.gz");
  ms::Gnr tuned = ms::Gnr::load(folder / "tuned/latest.tar.gz");
  const auto score = [](ms::Gnr& gnr) {
    return gnr.predict("Bo lives in Old Oslo.", "Where does Bo live?").front().path.score;
  };
  ms::Gnr first = ms::Gnr::load(folder / "whole/latest.tar.gz");
  EXPECT_LT(tuned.vectors().vocabulary().size(), first.vectors().vocabulary().size());
  EXPECT_NEAR(score(tuned), score(first), 1e-6);
}

TEST_F(Answering, TakesPaddlePaddlesSamplesAndNamesItsCheckpoints) {
  prepare();
  for (const char* name : {"data/train", "data/spare_vocab.txt", "data/spare_embeddings.npy"})
    std::filesystem::remove_all(folder / name);
  for (const char* name : {"data/train/0.json", "data/train/1.json", "data/dev/0.json"})
    folder.write(name, paddle_sample());
  const Outcome trained =
      run("train gnr --preset paddle --train data --hidden 4 --passes 1 --batch-size 1 --save-every 1 "
          "--stats-period 1");
  EXPECT_THAT(
      trained.log,
      ContainsRegex(
          "\nPass 0, Batch 1, Cost [0-9.]+\nGloveVectors avg_abs_value=[0-9.]+ avg_abs_grad=0.000000 "));
  EXPECT_THAT(trained.log, HasSubstr("\nend.2.bwd.recurrent : initial_mean 0.0000 initial_std 0.5000\n"));
  EXPECT_THAT(trained.log, testing::Not(HasSubstr("Batch 0")));
  EXPECT_THAT(trained.log, ContainsRegex("\nTest 0, .*'f1': "));
  EXPECT_TRUE(exists("models/checkpoint_param.latest.tar.gz"));
  EXPECT_THAT(run("infer --preset paddle --model_path models/pass_00000.tar.gz --data_dir data").out,
              testing::MatchesRegex(
                  "query:\t[^\n]+\ndocuments:\n0\t[^\n]+<EOS>\n1\t[^\n]+<EOS>\ngold:\t\\[1 3 0\\]\t[^ \n]+\n"
                  "top answers:\n(-?[0-9]\\.[0-9]{4}\t\\[[01] [0-4] [0-4]\\]\t[^<\n]+\n){10}\n"));
}

TEST_F(Answering, BadInputIsNamedAndCountsAgainstTheScore) {
  prepare();
  const std::string vocabulary = folder.read("data/vocab.txt");
  folder.write("bad.json", one_question("Bo left.", "Who left?", "Al", 0));
  expect_failure(1, "prepare squad --train train.json --dev bad.json --glove glove.txt --out data",
                 "bad.json: squad_questions: question q1: the answer 'Al' is not in the context");
  EXPECT_EQ(folder.read("data/vocab.txt"), vocabulary);
  expect_failure(1, "train gnr --train train.json --out run", "run 'prepare squad' on it first");
  result(std::string("train gnr --train data --out run --passes 1") + small);

  json file = json::parse(one_question("Bo", "Who?", "Bo", 0));
  file["data"].push_back(json::parse(folder.read("bad.json"))["data"][0]);
  folder.write("half.json", file.dump());
  EXPECT_EQ(result("eval run/latest.tar.gz half.json --on-error skip")["f1"], 50);
  expect_failure(1, "infer run/latest.tar.gz half.json", "question q1: another question has the same id");
  expect_failure(1, "infer run/latest.tar.gz dev.json --out dev.json", "would replace an input");
  folder.write("blank.txt", "\n");
  expect_failure(1, "infer run/latest.tar.gz --context blank.txt --question Why",
                 "blank.txt: the context is empty");
  expect_failure(2, "infer run/latest.tar.gz --context dev.json --question ' '", "--question is empty");
  expect_failure(2, "infer run/latest.tar.gz", "INPUT is required");
}

TEST_F(Answering, FitsAHundredRealQuestions) {
  const std::string questions = real_data("squad/train-v1.1-part.json.gz");
  if (!std::filesystem::exists(questions)) GTEST_SKIP() << "no real data";
  json paragraphs = json::parse(ms::detail::read_whole_text(questions, 1U << 30U))["data"][0]["paragraphs"];
  std::size_t left = 100;
  for (json& paragraph : paragraphs) {
    while (paragraph["qas"].size() > left) paragraph["qas"].erase(left);
    left -= paragraph["qas"].size();
  }
  folder.write("hundred.json", json{{"data", {{{"paragraphs", paragraphs}}}}}.dump());
  EXPECT_EQ(result("prepare squad --train hundred.json --out data --glove " +
                   real_data("squad/glove.6B.50d.subset.txt.gz") + " --spare-words 0")["train_samples"],
            100);
  result(
      "train gnr --train data --out run --hidden 32 --layers 1 --dropout 0 --score-dropout 0 --batch-size 8 "
      "--passes 20 --learning-rate 0.01");
  EXPECT_GE(result("eval run/latest.tar.gz hundred.json")["f1"], 95);
}

}  // namespace
