#include <set>

#include "millstream/datasets.hpp"
#include "support/fonts.hpp"
#include "support/opencv.hpp"
#include "support/support.hpp"

namespace {

std::string write_words(const Folder& folder, int count) {
  std::string list;
  for (int i = 0; i < count; ++i) {
    const std::string extension = i % 2 == 0 ? ".png" : ".jpg";
    const std::string name = std::to_string(i) + extension;
    folder.write(name, picture(extension, 20 + 7 * i, 10 + i));
    list += name + "\tw" + std::to_string(i) + "\n";
  }
  return folder.write("gt.txt", list);
}

/// Returns the number of images compared.
std::size_t expect_like_opencv(const Folder& folder, const std::string& list) {
  const auto reader = ms::label_list(list);
  const auto words = collect(reader);
  const auto dictionary = ms::LabelDictionary::build(reader);
  std::size_t index = 0;
  ms::OcrBatchOptions options;
  options.image.antialias = false;
  for (const ms::Batch& batch : ms::ocr_batches(reader, dictionary, options).open()) {
    EXPECT_THAT(batch["image"].shape(), testing::ElementsAre(batch.size(), 46, 173, 1));
    for (std::size_t row = 0; row < batch.size(); ++row) {
      const auto& [file, label] = words.at(index++);
      cv::Mat expected;
      cv::resize(reference_image(folder.read(file.path), ms::Color::gray), expected, {173, 46});
      EXPECT_LE(largest_difference(batch["image"].row<std::uint8_t>(row), expected), 1) << file.path;
      EXPECT_EQ(dictionary.decode(batch["label"].row<std::int32_t>(row)), label);
      EXPECT_THAT(to_vector(batch["text"].row<char>(row)), testing::ElementsAreArray(label));
    }
  }
  return index;
}

TEST(OcrBatches, MatchOpenCv) {
  const Folder folder;
  EXPECT_EQ(expect_like_opencv(folder, write_words(folder, 40)), 40);
}

TEST(OcrBatches, MatchOpenCvOnRealWords) {
  const Folder data;
  if (!data.unpack("ocr/words-colour.tar.gz") || !data.unpack("ocr/icdar-originals.tar.gz"))
    GTEST_SKIP() << "no real data";
  EXPECT_EQ(expect_like_opencv(data, data / "words-colour/jpeg/labels.txt"), 1500);
  EXPECT_EQ(expect_like_opencv(data, data / "words-colour/png/gt.txt"), 1000);
  EXPECT_EQ(expect_like_opencv(data, data / "icdar-originals/icdar2013/gt.txt"), 25);
}

TEST(OcrBatches, LinesKeepTheirAspectToWithinAStep) {
  for (int width = 32; width < 3000; ++width) {
    const std::int64_t scaled = ms::line_width(width, 32, 32);
    ASSERT_NEAR(scaled, width, width / 16.0);
    ASSERT_EQ(ms::line_width(scaled, 32, 32), scaled);
  }
  EXPECT_EQ(ms::line_width(1, 500, 32), 16);
  EXPECT_EQ(ms::line_width(500, 100, 32), 160);
}

TEST(OcrBatches, GiveEveryLineOnceAmongThoseOfItsWidth) {
  const Folder folder;
  const auto words = ms::label_list(write_words(folder, 60));
  const auto dictionary = ms::LabelDictionary::build(words);
  ms::OcrBatchOptions options{.image = {.height = 16}, .batch_size = 4, .shuffle = 100};
  std::multiset<int> seen;
  for (const ms::Batch& batch : ms::ocr_batches(words, dictionary, options).open()) {
    for (std::size_t row = 0; row < batch.size(); ++row) {
      const int i = std::stoi(dictionary.decode(batch["label"].row<std::int32_t>(row)).substr(1));
      seen.insert(i);
      EXPECT_THAT(batch["image"].shape(),
                  testing::ElementsAre(batch.size(), 16, ms::line_width(20 + 7 * i, 10 + i, 16), 1));
    }
  }
  EXPECT_EQ(seen.size(), 60);
  EXPECT_EQ(std::set(seen.begin(), seen.end()).size(), 60);

  options.augment = {.elastic = 0.1, .stroke = 0.5};
  const auto digest_with = [&](int threads) {
    std::uint64_t digest = 0;
    for (const ms::Batch& batch : ms::ocr_batches(words, dictionary, options).open({.threads = threads}))
      digest = ms::digest(batch, digest);
    return digest;
  };
  EXPECT_EQ(digest_with(1), digest_with(5));
}

TEST(OcrBatches, IdsFollowTheImageWhicheverWayTheLabelsRun) {
  const Folder folder;
  const std::string typed = "\u05D0) \u05D1\u05D2";
  ms::SymbolCounter symbols;
  symbols.add(typed);
  const ms::LabelDictionary dictionary(symbols);
  const std::vector<std::int32_t> ids = ms::encode_for_display(dictionary, typed);
  EXPECT_EQ(dictionary.decode(ids), "\u05D2\u05D1 )\u05D0");
  EXPECT_EQ(ms::decode_from_display(dictionary, ids), typed);

  folder.write("1.png", picture(".png", 40, 16));
  for (const bool bidi : {false, true}) {
    const auto list =
        ms::label_list(folder.write("gt.txt", bidi ? "1.png\t\u05D0\u05D1\n" : "1.png\t\u05D1\u05D0\n"));
    const ms::RenderOptions rendered{
        .fonts = {sans_font}, .count = 3, .words = ms::WordList{{"\u05D0\u05D1"}}};
    const ms::Batch batch =
        *ms::ocr_batches(list, dictionary, {.rendered = rendered, .bidi = bidi}).open().begin();
    const ms::Position position = ms::ocr_batches(list, dictionary, {.bidi = bidi}).open().position();
    EXPECT_THROW(collect(ms::ocr_batches(list, dictionary, {.bidi = !bidi}), {.from = position}), ms::Error);
    ASSERT_EQ(batch.size(), 4);
    for (std::size_t row = 0; row < batch.size(); ++row)
      EXPECT_EQ(dictionary.decode(batch["label"].row<std::int32_t>(row)), "\u05D1\u05D0");
  }
}

TEST(Imitate, MakesNewTextsOfTheLabelsSymbols) {
  const std::vector<std::string> labels{"TOTAL 12.50", "CASH 7.00", "कि ता", "THANK YOU"};
  const std::vector<std::string> texts = ms::imitate(labels, 500);
  EXPECT_EQ(texts, ms::imitate(labels, 500));
  EXPECT_GT(std::set(texts.begin(), texts.end()).size(), 200);
  ms::SymbolCounter given;
  for (const std::string& label : labels) given.add(label);
  ms::SymbolCounter made;
  for (const std::string& text : texts) made.add(text);
  EXPECT_THAT(ms::LabelDictionary(given, {.rules = {.graphemes = true}}).missing(made), testing::IsEmpty());
}

TEST(OcrBatches, CanBeLeftAfterOneBatchAThousandTimes) {
  const Folder folder;
  const auto words = ms::label_list(write_words(folder, 40));
  const auto batches =
      ms::ocr_batches(words, ms::LabelDictionary::build(words), {.batch_size = 2, .shuffle = 4});
  const auto open_files = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  };
  const auto files_before = open_files();
  for (unsigned pass = 0; pass < 1000; ++pass) ASSERT_EQ(batches.open({.pass = pass}).begin()->size(), 2);
  EXPECT_EQ(open_files(), files_before);
}

}  // namespace
