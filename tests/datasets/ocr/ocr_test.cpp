#include "millstream/datasets.hpp"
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
