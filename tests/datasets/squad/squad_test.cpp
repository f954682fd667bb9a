#include "support/squad.hpp"

#include <numeric>

#include "millstream/datasets/detail/passage.hpp"
#include "millstream/datasets/gnr.hpp"
#include "millstream/readers/detail/text.hpp"
#include "support/support.hpp"

namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;

/// The words as they stand in the text, with a bar after each sentence.
std::string cut_up(const std::string& text) {
  const ms::detail::Passage passage(text);
  std::string result;
  for (std::size_t i = 0; i < passage.words.size(); ++i) {
    result += text.substr(passage.words[i].begin, passage.words[i].end - passage.words[i].begin);
    result += std::ranges::count(passage.sentence_ends, i + 1) > 0 ? "|" : " ";
  }
  return result;
}

TEST(Passage, SplitsMarksAndCliticsButNotNumbersOrAbbreviations) {
  EXPECT_EQ(cut_up("John's well-known firm didn’t pay $3.50 (or 1,900) in St. Louis, U.S. Mint says."),
            "John 's well - known firm did n’t pay $ 3.50 ( or 1,900 ) in St. Louis , U.S. Mint says .|");
  EXPECT_EQ(cut_up(" \t\u00a0\u200b\ufeff\n"), "");
  EXPECT_EQ(ms::detail::Passage("Beyonce\u0301’s").words[0].form, "Beyoncé");
  EXPECT_EQ(ms::detail::Passage("Beyonce\u0301’s").words[1].form, "'s");
}

TEST(Passage, EndsSentencesAtStopsAndBlankLines) {
  EXPECT_EQ(cut_up(R"(John F. Kennedy said "Go." Why? Yahoo! was new... Then .5 fell.)"),
            R"(John F. Kennedy said " Go . "|Why ?|Yahoo ! was new . . .|Then . 5 fell .|)");
  EXPECT_EQ(cut_up("A Title\r\n\r\nWrapped by\r\nHand. End"), "A Title|Wrapped by Hand .|End|");
  EXPECT_EQ(cut_up("他说：“好。”我们走！"), "他 说 ： “ 好 。 ”|我们 走 ！|");
}

TEST(Passage, BoundsItsInput) {
  std::string endless;
  for (int i = 0; i < 900; ++i) endless += "on ";
  EXPECT_THAT(ms::detail::Passage(endless).sentence_ends, ElementsAre(400, 800, 900));
  EXPECT_THAT(error_of([] { ms::detail::Passage(std::string(ms::detail::Passage::most_bytes + 1, 'a')); }),
              HasSubstr("limit of 64 KiB"));
  EXPECT_THAT(error_of([] { ms::detail::Passage("caf\xE9"); }), HasSubstr("not UTF-8"));
}

TEST(SquadScore, FollowsTheOfficialRules) {
  EXPECT_EQ(ms::squad_score("The  ÉCOLE,\u00a0Paris!", {"x", "école paris"}).exact_match, 1);
  EXPECT_EQ(ms::squad_score("well-known", {"wellknown"}).exact_match, 1);
  EXPECT_EQ(ms::squad_score("x–the–y", {"x– –y"}).exact_match, 1);
  EXPECT_EQ(ms::squad_score("theatre", {"atre"}).f1, 0);
  EXPECT_DOUBLE_EQ(ms::squad_score("red red fox", {"red dog", "a red red hen ran"}).f1, 4.0 / 7);
  const ms::SquadScore nothing = ms::squad_score("the", {"."});
  EXPECT_EQ(nothing.exact_match, 1);
  EXPECT_EQ(nothing.f1, 0);
}

class Squad : public testing::Test {
 public:
  /// The first element of the word's vector.
  static float value_of(const ms::WordVectors& vectors, const std::string& word) {
    return vectors.table().values<float>()[vectors.id(word) * vectors.table().shape()[1]];
  }

  ms::WordVectors vectors_of(const std::string& text, const std::vector<std::string>& words,
                             std::size_t spare = 0) const {
    return ms::WordVectors::from_glove(folder.write("vectors.txt", text), words, spare);
  }

  std::string error_in(const std::string& json) const {
    return error_of([&] { collect(ms::squad_questions(folder.write("bad.json", json))); });
  }

  ms::GnrSample featurized(const std::string& context, const std::string& answer,
                           ms::detail::Purpose purpose = ms::detail::Purpose::training) const {
    return ms::detail::featurize({context, "Which Zorp?", "q", {answer}, context.find(answer)},
                                 vectors_of("the 1\n", {}), purpose);
  }

  static std::string labelled_text(const ms::GnrSample& sample) {
    std::size_t before = 0;
    for (std::int32_t i = 0; i < sample.sentence; ++i) before += sample.sentence_lengths[i];
    const std::int32_t begin = sample.spans[2 * (before + sample.start)];
    return sample.text.substr(begin, sample.spans[2 * (before + sample.end) + 1] - begin);
  }

  Folder folder;
  std::string glove =
      "the 1 0\nmill 2 0\nnation 3 0\nStation 4 0\nstagnation 5 0\n100 6 0\nOslo 7 0\n. . . 8 0\nmill 9 0\n";
};

TEST_F(Squad, AWordTakesTheVectorOfTheLikestWord) {
  const std::map<std::string, float> expected{
      {"mill", 2},  {"Mill", 2}, {"ration", 3}, {"Creation", 4}, {"stagflation", 5},
      {"1,901", 6}, {"OSLO", 7}, {"mill/x", 2}, {". . .", 8},    {"zorp", 0}};
  std::vector<std::string> words;
  words.reserve(expected.size());
  for (const auto& entry : expected) words.push_back(entry.first);
  const ms::WordVectors prepared = vectors_of(glove, words);
  const ms::WordVectors spared = vectors_of(glove, {}, 100);
  const ms::WordVectors widened = vectors_of(glove, {}, 1).with_glove(folder / "vectors.txt", words);
  for (const auto& [word, value] : expected) {
    for (const ms::WordVectors& vectors : {prepared, spared, widened})
      EXPECT_EQ(value_of(vectors, word), value) << word;
  }
  EXPECT_THAT(prepared.table().shape(), ElementsAre(14, 2));
  EXPECT_THAT(error_of([&] { spared.with_glove(folder.write("other.txt", "the 5 5\n"), words); }),
              HasSubstr("its vector for 'the' is not the model's"));
  EXPECT_THAT(error_of([&] { spared.with_glove(folder.write("other.txt", "the 1\n"), words); }),
              HasSubstr("1 dimensions, and the model's 2"));
}

TEST_F(Squad, VectorFilesAreTakenAsSavedOrRefusedByLine) {
  for (const char* text : {"\xEF\xBB\xBFmill 2 0\r\n\r\n", "1 2\nmill 2 0 \n", "mill\t+2.0\t1e-60"})
    EXPECT_EQ(value_of(vectors_of(text, {"mill"}), "mill"), 2) << text;
  for (const auto& [text, message] :
       std::map<std::string, std::string>{{"a 1 2\nb 1\n", ":2: there are 1 values after the word, but 2"},
                                          {"a 1 2\nb 1 2 3\n", ":2: there are 3 values"},
                                          {"a 1 2\nmill 1,5 2\n", ":2: '1,5' is not a finite number"},
                                          {"mill nan 2\n", ":1: 'nan' is not"},
                                          {"My vectors\nmill x\n", ":1: 'vectors' is not"},
                                          {"a,1,2\n", ":1: there are no numbers"},
                                          {"\n", ": the file has no word vector"}}) {
    const std::string contents = text;
    EXPECT_THAT(error_of([&] { vectors_of(contents, {"mill"}); }), HasSubstr("vectors.txt" + message));
  }
}

TEST_F(Squad, PreparesWhatPaddlePaddleWouldHave) {
  const std::string file = folder.write("a.json", one_question("Mira built the mill. It burned in 1901.",
                                                               "When did the mill burn?", "1901", 34));
  folder.write("out/train/1.json", "an earlier run's");
  const auto prepare = [&](const std::string& dev) {
    ms::prepare_squad({file, dev, folder.write("glove.txt", glove)}, folder / "out");
  };
  EXPECT_THAT(error_of([&] { prepare(file); }),
              HasSubstr("1.json already exists, and is not from an earlier preparation"));
  folder.write("out/prepared.txt", "");
  EXPECT_THAT(error_of([&] { prepare(folder / "out/train/1.json"); }),
              HasSubstr("the output would replace an input"));
  folder.write("out/train/notes.txt", "mine");
  const ms::PreparedSquad prepared =
      ms::prepare_squad({file, file, folder.write("glove.txt", glove)}, folder / "out");
  EXPECT_EQ(prepared.words, 17);
  EXPECT_THAT(folder.read("out/vocab.txt"),
              testing::StartsWith("<UNK>\n<SOS>\n<EOS>\n<PAD>\n.\nmill\nthe\n1901\n"));
  EXPECT_EQ(value_of(ms::WordVectors::load(folder / "out"), "1901"), 6);
  EXPECT_EQ(value_of(ms::WordVectors::load(folder / "out"), "Oslo"), 7);
  EXPECT_EQ(folder.read("out/train/notes.txt"), "mine");

  folder.write("theirs/0.json", paddle_sample());
  const ms::Batch theirs = collect(ms::gnr_samples(folder / "theirs") | ms::gnr_buckets(4)).at(0);
  const ms::Batch ours = collect(ms::gnr_samples(folder / "out/train") | ms::gnr_buckets(4)).at(0);
  ASSERT_EQ(ours.size(), 1);
  for (const char* name : {"same_as_question", "repeated_words", "repeated_intensity"})
    EXPECT_EQ(to_vector(ours[name].values<float>()), to_vector(theirs[name].values<float>())) << name;
  EXPECT_THAT(to_vector(ours["capitalized"].values<float>()),
              ElementsAre(1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0));
  for (const ms::Batch& batch : {ours, theirs}) {
    EXPECT_THAT(to_vector(batch["documents"].inner_offsets.values<std::int32_t>()), ElementsAre(0, 6, 12));
    EXPECT_EQ(batch["sen_idx"].values<std::int32_t>()[0], 1);
    EXPECT_EQ(batch["start_idx"].values<std::int32_t>()[0], 3);
    EXPECT_EQ(batch["end_idx"].values<std::int32_t>()[0], 0);
  }
}

TEST_F(Squad, LabelsAreWholeWordsWithoutFillers) {
  EXPECT_EQ(labelled_text(featurized("Über \"The Old Mill\", he wrote.", "\"The Old Mill\",")), "Old Mill");
  EXPECT_EQ(labelled_text(featurized("It is the end.", "the")), "the");
  EXPECT_EQ(labelled_text(featurized("Up 50% in the 1900s.", "50%")), "50%");
  EXPECT_EQ(labelled_text(featurized("Up 50% in the 1900s.", "1900")), "1900s");
  EXPECT_EQ(labelled_text(featurized("See Oh! Calcutta now. Yes.", "Oh! Calcutta")), "Oh! Calcutta");
  const ms::GnrSample unmasked =
      featurized("See Oh! Calcutta now. Yes.", "Oh! Calcutta", ms::detail::Purpose::testing);
  EXPECT_THAT(unmasked.sentence_lengths, ElementsAre(4, 4, 3));
  EXPECT_EQ(labelled_text(unmasked), "Oh!");
  EXPECT_THAT(featurized("The ZORP blip", "blip").same_as_question, ElementsAre(0, 1, 0, 0));
}

TEST_F(Squad, FaultsNameTheirFileAndQuestion) {
  const std::string start = "bad.json: squad_questions: question q1: ";
  EXPECT_THAT(error_in(one_question(" ", "Why?", "x", 0)), EndsWith(start + "the context is empty"));
  EXPECT_THAT(error_in(one_question("x", "", "x", 0)), EndsWith(start + "the question is empty"));
  EXPECT_EQ(error_in(one_question("é x", "Why?", "x", 2)), "no error");
  std::string quoted = one_question("é x", "Why?", "x", 2);
  EXPECT_EQ(error_in(quoted.replace(quoted.find('2'), 1, R"("2")")), "no error");
  EXPECT_THAT(error_in(one_question("é x", "Why?", "y", 2)),
              HasSubstr(start + "the answer 'y' is not in the context"));
  EXPECT_THAT(error_in(one_question("x", "Why?", "x", -1)), HasSubstr(start + "'answer_start' has -1"));
  EXPECT_THAT(error_in("{\"data\":\n[,]}"), HasSubstr("bad.json:2: not JSON: column 2"));
  EXPECT_THAT(error_in(R"({"data": [{"paragraphs": [{}]}]})"),
              EndsWith("bad.json: article 1, paragraph 1: 'qas' is missing"));

  for (const auto& [first, last] : {std::pair{3, 5}, {4, 3}, {9, 9}}) {
    folder.write("samples/7.json", paddle_sample(first, last));
    EXPECT_THAT(
        error_of(ms::gnr_samples(folder / "samples")),
        testing::ContainsRegex("7.json: gnr_samples: question q1: the answer's span, .* is out of range"));
  }
}

TEST_F(Squad, EveryChineseAnswerIsAtItsOffsets) {
  const std::string file = real_data("squad/xquad-zh-part.json.gz");
  if (!std::filesystem::exists(file)) GTEST_SKIP() << "no real data";
  const ms::WordVectors vectors = vectors_of(glove, {});
  int count = 0;
  for (const ms::SquadQuestion& question : collect(ms::squad_questions(file))) {
    const ms::GnrSample sample = ms::detail::featurize(question, vectors, ms::detail::Purpose::training);
    const std::size_t before = std::accumulate(
        sample.sentence_lengths.begin(), sample.sentence_lengths.begin() + sample.sentence, std::size_t{0});
    const auto first = std::span(sample.spans).subspan(2 * (before + sample.start), 2);
    const auto last = std::span(sample.spans).subspan(2 * (before + sample.end), 2);
    const auto begin = static_cast<std::int32_t>(question.answer_start);
    const auto end = begin + static_cast<std::int32_t>(question.answers[0].size());
    // Both end words touch the answer, and what they leave of it holds no letter or digit.
    EXPECT_GT(first[1], begin) << question.id;
    EXPECT_LT(last[0], end) << question.id;
    const std::string left_out = question.context.substr(begin, std::max(0, first[0] - begin)) +
                                 question.context.substr(last[1], std::max(0, end - last[1]));
    EXPECT_EQ(ms::detail::folded_symbols_of(left_out), U"") << question.id << ' ' << left_out;
    ++count;
  }
  EXPECT_EQ(count, 816);
}

TEST_F(Squad, AnAnswerOffItsOffsetTakesTheNearestMatch) {
  const std::string context = "Bo éééé Bo ran. Bo sat.";
  for (const auto& [text, point, start, repaired] : {std::tuple{"Bo", 8, 12, 0},
                                                     {"Bo", 10, 12, 1},
                                                     {" Bo ", 16, 20, 1},
                                                     {"Bo", 4, 0, 1},
                                                     {"Bo", 5, 12, 1},
                                                     {"Bo", 99, 20, 1}}) {
    const auto question =
        collect(ms::squad_questions(folder.write("a.json", one_question(context, "Who?", text, point))))
            .at(0);
    EXPECT_THAT(question.answers, ElementsAre("Bo"));
    EXPECT_EQ(question.answer_start, start) << point;
    EXPECT_EQ(question.repaired_answers, repaired) << point;
  }
  EXPECT_EQ(ms::prepare_squad({folder / "a.json", "", folder.write("glove.txt", glove)}, folder / "out")
                .repaired_answers,
            1);
}

TEST_F(Squad, FlatQuestionsAreReadHoweverTheyAreListed) {
  const std::string flat =
      R"({"id": "q", "context": "Bo ran.", "question": "Who?", "answers": {"text": ["ran", "Bo"], "answer_start": [3, 0]}})";
  const std::string array = "[" + flat + ",\n" + flat + "]";
  const std::string lines = flat + "\r\n\r\n" + flat + "\r\n";
  const std::string under_data = R"({"data": )" + array + "}";
  for (const std::string& text : {flat, lines, array, under_data}) {
    const auto questions = collect(ms::squad_questions(folder.write("a.json", text)));
    ASSERT_EQ(questions.size(), text == flat ? 1 : 2);
    EXPECT_THAT(questions.back().answers, ElementsAre("ran", "Bo"));
    EXPECT_EQ(questions.back().answer_start, 3);
  }
  EXPECT_THAT(error_in(flat + "\n\n{"), HasSubstr("bad.json:3: not JSON"));
  EXPECT_THAT(error_in(flat + "\n{\"id\": 2}"),
              HasSubstr("bad.json:2: squad_questions: question 2: 'context' is missing"));
}

}  // namespace
