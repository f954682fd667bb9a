// Recognisers that keep the aspect, text that runs from the right, and the settings that `train ocr` chooses.

#include "millstream/datasets/label_list.hpp"
#include "millstream/readers.hpp"
#include "millstream/tasks/ocr.hpp"
#include "support/fonts.hpp"
#include "tools/command.hpp"

namespace {

class Lines : public Command {
 public:
  /// Writes random phrases of the symbols, and renders them into a folder.
  void render(const std::string& out, const std::vector<std::string>& symbols, int count,
              std::uint64_t seed) const {
    ms::Random random({seed});
    std::string phrases;
    for (int phrase = 0; phrase < count; ++phrase) {
      phrases += symbols.at(random.below(2));
      for (std::size_t more = random.below(6); more > 0; --more)
        phrases += symbols.at(random.below(symbols.size()));
      phrases += '\n';
    }
    folder.write("phrases.txt", phrases);
    result("synth --words phrases.txt --count " + std::to_string(count) + " --out " + out + " --font " +
           sans_font);
  }

  json learn(const std::string& flags) const {
    return result("train ocr --no-imitate --no-augment --batch-size 8 --learning-rate 0.01 --device cpu " +
                  flags + tiny_line_model);
  }

  std::vector<ms::Example<ms::Image, std::string>> samples_of(const std::string& name) const {
    return collect(ms::label_list(folder / (name + "/labels.txt")) | ms::decode_image(ms::ocr_decoding));
  }
};

ms::Image side_by_side(const ms::Image& line, int copies) {
  ms::Image all = ms::Image::blank(std::int64_t{line.width} * copies, line.height, ms::Color::gray);
  for (std::size_t at = 0; at < all.bytes(); ++at)
    all.pixels[at] = line.pixels[at / all.width * line.width + at % all.width % line.width];
  return all;
}

TEST_F(Lines, ReadTheSameAloneInBatchesAndInPieces) {
  render("train", {"A", "B", "7", " A", " 7"}, 600, 1);
  render("test", {"A", "B", "7", " A", " 7"}, 60, 2);
  const json scores = learn("--train train/labels.txt --test test/labels.txt --passes 6 --out run");
  EXPECT_LT(scores["cer"], 0.03);
  EXPECT_LT(scores["wer"], 0.1);

  ms::Ocr ocr = ms::Ocr::load(folder / "run/latest.tar.gz");
  const json together = result("infer run/latest.tar.gz test/labels.txt --device cpu")["predictions"];
  const auto samples = samples_of("test");
  ASSERT_EQ(together.size(), samples.size());
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const auto [text, confidence] = ocr.predict(samples[i].input);
    EXPECT_EQ(together[i]["text"], text);
    EXPECT_NEAR(together[i]["confidence"], confidence, 1e-6);
  }

  // The line is cut dozens of times, and no cut may lose or double a letter.
  const auto& [image, label] =
      *std::ranges::max_element(samples, {}, [](const auto& s) { return s.label.size(); });
  ms::save_png(folder / "long.png", side_by_side(ms::resized_for_ocr(image, ocr.settings().image), 500));
  std::string expected;
  for (int copy = 0; copy < 500; ++copy) expected += label;
  const std::string text = ocr.predict(ms::load_image({folder / "long.png"})).text;
  EXPECT_EQ(ms::word_scores(text, expected).values().at("folded_accuracy"), 1);
  EXPECT_LE(ocr.network().scope()["image"].shape()[2], ms::widest_line * 16);
  folder.write("long.txt", "long.png\t" + text + '\n');
  EXPECT_EQ(result("eval run/latest.tar.gz long.txt --device cpu")["cer"], 0);
  EXPECT_EQ(json::parse(run("check long.txt --json").out)["too_long"], 1);
  folder.write("long.txt", "long.png\tA\n");
  EXPECT_EQ(result(std::string("train ocr --train long.txt --no-imitate --passes 1 --out long") +
                   tiny_line_model)["samples"],
            1);
}

TEST_F(Lines, FromTheRightAreLearntAndReadAsTheyAreTyped) {
  const std::vector<std::string> symbols{"\u05D0", "\u05E9", "\u05DC", " 17 \u05DC"};
  render("train", symbols, 600, 1);
  render("test", symbols, 60, 2);
  EXPECT_LT(learn("--train train/labels.txt --test test/labels.txt --passes 6 --out typed")["cer"], 0.03);
  EXPECT_THAT(folder.read("err.log"), HasSubstr("in the order in which they are typed"));
  const auto samples = samples_of("test");
  const auto& [image, label] =
      *std::ranges::max_element(samples, {}, [](const auto& s) { return s.label.size(); });
  ms::Ocr ocr = ms::Ocr::load(folder / "typed/latest.tar.gz");
  ocr.set_lexicon({{label, ms::in_display_order(label)}});
  EXPECT_EQ(ocr.predict(image).text, label);

  // Labels that were turned round for another trainer are noticed, and are learnt and read as they stand.
  std::string turned;
  for (const auto& [file, typed] : collect(ms::label_list(folder / "train/labels.txt")))
    turned += file.path + '\t' + ms::in_display_order(typed) + '\n';
  folder.write("turned.txt", turned);
  EXPECT_LT(learn("--train turned.txt --test turned.txt --passes 4 --out turned")["cer"], 0.05);
  EXPECT_THAT(folder.read("err.log"), HasSubstr("taken as they show"));
  folder.write("few.txt", turned.substr(0, turned.find('\n') + 1));
  learn("--train few.txt --init turned/latest.tar.gz --passes 1 --out tuned");
  EXPECT_FALSE(ms::Ocr::load(folder / "tuned/latest.tar.gz").settings().bidi);
  learn("--train turned.txt --passes 1 --out forced --bidi");
  EXPECT_TRUE(ms::Ocr::load(folder / "forced/latest.tar.gz").settings().bidi);
}

TEST_F(Lines, SettingsAreChosenFromTheDataAndKeptWithTheRun) {
  synth("plain", 40);
  result("synth --scene --alphabet AB7 --count 40 --out scenes");
  const std::string flags = " --passes 2 --words-weight 1 --device cpu --save-every 3 --keep 99";
  const json first = result("train ocr --train plain/labels.txt --out a" + flags);
  EXPECT_THAT(folder.read("err.log"),
              testing::ContainsRegex("Chosen from the data: --image-height 32 --augment "
                                     "--no-scene .* --residual --imitate\n"));
  EXPECT_EQ(first["samples"], 160);
  EXPECT_EQ(result("train ocr --config a/settings.toml --out b --threads 1")["weights_digest"],
            first["weights_digest"]);
  shell("cp a/step_000000003.tar.gz a/latest.tar.gz");
  EXPECT_EQ(result("train ocr --out a --resume")["weights_digest"], first["weights_digest"]);

  result("train ocr --train scenes/labels.txt --init a/latest.tar.gz --out c --no-imitate --passes 1");
  EXPECT_THAT(folder.read("err.log"),
              testing::ContainsRegex("Chosen from the data: --augment --scene --batch-size [0-9]+\n"));
  expect_failure(2, "train ocr --train plain/labels.txt --out d --image-height 32 --image-shape 9x9",
                 "give only one");
  expect_failure(2, "train ocr --train plain/labels.txt --out d --preset signs --image-shape 9x9",
                 "no --image-shape");
}

TEST_F(Lines, TestScoresAreSoundFromTheFirstBatch) {
  synth("words", 16);
  const json first =
      result(std::string("train ocr --train words/labels.txt --test words/labels.txt --out run ") +
             "--passes 1 --learning-rate 1e-9" + tiny_model);
  const std::string metrics = folder.read("run/metrics.jsonl");
  const double in_training = json::parse(metrics.substr(0, metrics.find('\n')))["cost"];
  EXPECT_EQ(first["updates"], 1);
  EXPECT_NEAR(first["cost"], in_training, 1e-3 * in_training);
}

TEST_F(Lines, ThePresetForSignsFoldsCaseAndNamesWhatItLacks) {
  synth("words", 8);
  const std::string train = std::string("train ocr --preset signs --train words/labels.txt --passes 1 ") +
                            "--words-weight 1" + tiny_line_model;
  folder.write("w.txt", "Zoo\n");
  result(train + " --out own --words w.txt --font " + sans_font);
  EXPECT_TRUE(ms::Ocr::load(folder / "own/latest.tar.gz").dictionary().rules().fold_case);
  if (!std::filesystem::exists("/usr/share/fonts/opentype/bebas-neue"))
    expect_failure(1, train + " --out lacking", " fonts-bebas-neue ");
}

TEST_F(Lines, ExportNamesTheModelsThatItCanWrite) {
  expect_failure(1, "export " SOURCE_DIR "/tests/stored/0.1/ctr/latest.tar.gz --out ctr.onnx",
                 "the model ctr cannot be exported\nhint: these can: ocr mlp mlp-graph");
}

}  // namespace
