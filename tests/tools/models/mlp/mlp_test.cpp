#include "millstream/tasks/mlp.hpp"

#include "millstream/pipeline.hpp"
#include "millstream/readers/resize.hpp"
#include "tools/training.hpp"

namespace {

TEST_F(Training, BothMlpsLearnAndPredictFromTheirCheckpoints) {
  write_digits("a", 600);
  write_digits("b", 50);
  for (const std::string model : {"mlp-graph", "mlp"}) {
    const std::string train =
        "train " + model + " --train a-images-idx3-ubyte --test b-images-idx3-ubyte --out ";
    const json trained = result(train + model);
    EXPECT_GE(trained["accuracy"], 0.95);
    EXPECT_EQ(result("eval " + model + "/best.tar.gz b-images-idx3-ubyte")["accuracy"], trained["accuracy"]);
    EXPECT_EQ(result("inspect " + model + "/best.tar.gz")["weights_digest"], trained["weights_digest"]);
  }

  const json predictions = result("infer mlp/latest.tar.gz b-images-idx3-ubyte")["predictions"];
  ASSERT_EQ(predictions.size(), 50);
  auto [image, label] = collect(ms::mnist(folder / "b-images-idx3-ubyte")).at(0);
  EXPECT_EQ(predictions[0]["label"], label);
  EXPECT_EQ(predictions[0]["probabilities"].size(), 10);

  // The same picture as a scan would have it: larger, in colour, and dark on light.
  for (std::uint8_t& pixel : image.pixels) pixel = 255 - pixel;
  ms::save_png(folder / "scan.png",
               ms::converted(ms::resized(image, {84, 84, ms::Interpolation::area}), ms::Color::rgb));
  EXPECT_THAT(run("infer mlp/latest.tar.gz scan.png").out,
              testing::StartsWith("scan.png\t" + std::to_string(label) + '\t'));
  EXPECT_THAT(shell("'" PREDICT_DIGIT "' mlp/latest.tar.gz scan.png").out,
              testing::StartsWith(std::to_string(label) + ", "));

  result("read mnist b-images-idx3-ubyte --npy arrays");
  EXPECT_THAT(folder.read("arrays/00000.image.npy"), HasSubstr("'shape': (50, 28, 28, 1)"));
}

class AnyImages : public Training {
 public:
  /// Noise with one bright column.
  static ms::Image stripe(int column, ms::Random& random) {
    ms::Image image = ms::Image::blank(14, 6, ms::Color::gray);
    for (std::size_t at = 0; at < image.bytes(); ++at)
      image.pixels[at] = random.below(50) + (std::cmp_equal(at % 14, column) ? 200 : 0);
    return image;
  }

  void save(const std::string& name, const ms::Image& image) const {
    folder.write(name, ms::encode_png(image));
  }

  /// Each class has the column of its stripe.
  void write_classes(const std::string& name, const std::map<std::string, int>& classes, int each) const {
    ms::Random random({name.size()});
    for (const auto& [label, column] : classes) {
      for (int i = 0; i < each; ++i)
        save((std::filesystem::path(name) / label / std::to_string(i)).native() + ".png",
             stripe(column, random));
    }
  }

  /// Each label is the column of its stripe.
  void write_table(const std::string& name, const std::vector<int>& labels, int each) const {
    ms::Random random({name.size()});
    std::string text = "label";
    for (int at = 0; at < 14 * 6; ++at) text += ',' + std::to_string(at / 14) + 'x' + std::to_string(at % 14);
    for (int i = 0; i < each; ++i) {
      for (const int label : labels) {
        text += '\n' + std::to_string(label);
        for (const int pixel : stripe(label, random).pixels) text += ',' + std::to_string(pixel);
      }
    }
    folder.write(name, text);
  }

  json settings_of(const std::string& run) const {
    return json::parse(ms::Mlp::load(folder / (run + "/latest.tar.gz")).settings().json().text());
  }

  const std::string fit = "train mlp --hidden 24 --batch-size 8 --learning-rate 0.01 --train ";
};

TEST_F(AnyImages, ClassFoldersKeepTheirNames) {
  write_classes("train", {{"ant", 2}, {"bee's nest", 6}, {"cat", 10}}, 16);
  write_classes("test", {{"bee's nest", 6}, {"cat", 10}}, 3);
  folder.write("train/ant/Thumbs.db", "no picture");
  EXPECT_EQ(result(fit + "train --test test --out run")["accuracy"], 1);
  EXPECT_THAT(folder.read("err.log"), HasSubstr("14 x 6 and grey. The 3 classes are ant, bee's nest, cat."));
  EXPECT_EQ(result("eval run/latest.tar.gz test")["accuracy"], 1);
  EXPECT_EQ(result("read mnist train")["samples"], 48);

  const json inferred = result("infer run/latest.tar.gz test/cat/0.png");
  EXPECT_EQ(inferred["classes"], json({"ant", "bee's nest", "cat"}));
  EXPECT_EQ(inferred["predictions"][0]["class"], "cat");
  EXPECT_EQ(inferred["predictions"][0]["label"], 2);
  for (int twice = 0; twice < 2; ++twice) result("infer run/latest.tar.gz test --out lines.txt");
  EXPECT_THAT(folder.read("lines.txt"), testing::StartsWith("test/bee's nest/0.png\tbee's nest\t0."));

  write_classes("test", {{"dog", 12}}, 1);
  expect_failure(1, "eval run/latest.tar.gz test", "test/dog: class_folders: the folder is not among the 3");
  expect_failure(1, fit + "test/dog --out other", "there is no folder in it to be a class");
  write_classes("lone", {{"dog", 12}}, 1);
  expect_failure(1, fit + "lone --out other", "the only class is 'dog'");
}

TEST_F(AnyImages, FilesAndFoldersAgreeOnClassesByName) {
  write_classes("folders", {{"2", 2}, {"9", 9}, {"12", 12}}, 16);
  write_table("table.csv", {2, 9, 12}, 16);
  EXPECT_EQ(result(fit + "folders --test table.csv --out a")["accuracy"], 1);
  EXPECT_EQ(settings_of("a")["classes"], json({"2", "9", "12"}));
  EXPECT_EQ(result("infer a/latest.tar.gz table.csv")["predictions"][2]["class"], "12");
  EXPECT_EQ(result(fit + "table.csv --test folders --out b")["accuracy"], 1);
  EXPECT_EQ(settings_of("b")["classes"].size(), 13);
  EXPECT_EQ(result("infer b/latest.tar.gz folders/12/0.png")["predictions"][0]["label"], 12);

  write_table("more.csv", {2, 13}, 1);
  expect_failure(1, "eval b/latest.tar.gz more.csv",
                 "more.csv:3: mnist: the label 13 is not among the model's 13 classes");
}

TEST_F(AnyImages, TheFormComesFromTheDataTheFlagOrTheCheckpoint) {
  for (int i = 0; i < 8; ++i) {
    ms::Image image = ms::Image::blank(i == 0 ? 50 : 256, 8, ms::Color::rgb);
    for (std::size_t at = i % 2; at < image.bytes(); at += 3) image.pixels[at] = 200;
    save((i % 2 == 0 ? "colours/red/" : "colours/green/") + std::to_string(i) + ".png", image);
  }
  EXPECT_EQ(result(fit + "colours --test colours --out a")["accuracy"], 1);
  const json form = settings_of("a")["image"];
  EXPECT_EQ(json({form["width"], form["height"], form["gray"]}), json({128, 4, false}));

  write_table("all.csv", {1, 5, 9}, 4);
  write_table("some.csv", {1, 5}, 4);
  result(fit + "all.csv --image-shape 7x3 --out b");
  EXPECT_EQ(settings_of("b")["image"]["width"], 7);
  result(fit + "some.csv --init b/latest.tar.gz --out c");
  EXPECT_EQ(settings_of("c"), settings_of("b"));
}

TEST_F(AnyImages, ARunOnFoldersResumesExactlyAndSkipsDamagedPictures) {
  write_classes("train", {{"a", 2}, {"b", 6}}, 10);
  folder.write("train/a/3.png", "damaged");
  expect_failure(1, fit + "train --out failed", "train/a/3.png");
  const std::string train = fit + "train --on-error skip --schedule constant --passes ";
  result(train + "1 --out part");
  EXPECT_EQ(result(train + "3 --out part --resume")["weights_digest"],
            result(train + "3 --out whole")["weights_digest"]);
}

TEST_F(AnyImages, AModelOfMnistReadsDigitsThatAreScaledShiftedAndInverted) {
  const std::string mnist = real_data("mnist/t10k-images-idx3-ubyte.gz");
  if (!std::filesystem::exists(mnist)) GTEST_SKIP() << "no real data";
  result("train mlp --passes 2 --out run --train " + mnist);
  EXPECT_EQ(settings_of("run")["image"]["framing"], "centered");

  ms::Random random({5});
  int count = 0;
  for (const auto& [digit, label] : collect(ms::mnist(mnist) | ms::take(100))) {
    const int side = 28 + static_cast<int>(random.below(40));
    const ms::Image scaled = ms::resized(digit, {side, side});
    ms::Image page = ms::Image::blank(120, 90, ms::Color::gray);
    const std::size_t corner = random.below(90 - side) * 120 + random.below(120 - side);
    for (int at = 0; at < side * side; ++at)
      page.pixels[corner + (at / side * 120 + at % side)] = scaled.pixels[at];
    for (std::uint8_t& pixel : page.pixels) pixel = 255 - pixel;
    save("pages/" + std::to_string(label) + '/' + std::to_string(count++) + ".png", page);
  }
  EXPECT_GE(result("eval run/latest.tar.gz pages")["accuracy"], 0.85);
}

}  // namespace
