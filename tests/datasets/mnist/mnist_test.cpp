#include "millstream/datasets/mnist.hpp"

#include <numeric>

#include "millstream/pipeline.hpp"
#include "millstream/readers/normalize.hpp"
#include "support/idx.hpp"
#include "support/support.hpp"

namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// An IDX file of int32.
std::string idx_integers(const std::vector<std::uint32_t>& shape, const std::vector<std::uint32_t>& values) {
  std::string file = idx_file(shape, idx_file(values, "").substr(4));
  file[2] = 0x0C;
  return file;
}

TEST(Mnist, TakesTheLabelsOfEmnistAndQmnist) {
  const Folder folder;
  const auto labels_of = [&](const std::string& name) {
    return collect(ms::mnist(folder.write(name, idx_file({2, 1, 1}, "ab"))) |
                   ms::map([](const ms::Digit& digit) { return digit.label; }));
  };
  folder.write("e-labels-idx1-ubyte", idx_file({2}, {26, '\xFF'}));
  EXPECT_THAT(labels_of("e-images-idx3-ubyte"), ElementsAre(26, 255));
  folder.write("q-labels-idx2-int", idx_integers({2, 8}, {7, 1, 2, 3, 4, 5, 6, 9, 300, 1, 2, 3, 4, 5, 6, 9}));
  EXPECT_THAT(labels_of("q-images-idx3-ubyte"), ElementsAre(7, 300));
}

TEST(Mnist, ReadsPlainAndGzipFilesAlike) {
  const Folder folder;
  const std::string path =
      folder.write("t-images-idx3-ubyte", idx_file({2, 1, 3}, {0, '\xFF', '\x80', 1, 2, 3}));
  folder.write("t-labels-idx1-ubyte", idx_file({2}, {7, 0}));
  const std::vector<ms::Digit> expected{{{3, 1, ms::Color::gray, {0, 255, 128}}, 7},
                                        {{3, 1, ms::Color::gray, {1, 2, 3}}, 0}};
  EXPECT_EQ(collect(ms::mnist(path)), expected);
  ASSERT_EQ(run_shell("gzip " + folder / "t-labels-idx1-ubyte"), 0);
  EXPECT_EQ(collect(ms::mnist(path)), expected);
  ASSERT_EQ(run_shell("gzip " + path), 0);
  EXPECT_EQ(collect(ms::mnist(path + ".gz")), expected);
  EXPECT_EQ(collect(ms::idx_images(path + ".gz")).at(1), expected[1].input);
}

TEST(Mnist, ScalesPixelsFromMinusOneToOne) {
  ms::Image image = ms::Image::blank(28, 28, ms::Color::gray);
  image.pixels[30] = 255;
  image.pixels[31] = 51;
  const ms::Batch batch = collect(ms::mnist_batches(ms::items<ms::Digit>({{image, 4}}))).at(0);
  EXPECT_THAT(batch["pixel"].shape(), ElementsAre(1, 784));
  EXPECT_THAT(to_vector(batch["pixel"].values<float>().subspan(29, 3)),
              ElementsAre(-1, 1, testing::FloatEq(-0.6)));

  ms::Image ramp = image;
  std::iota(ramp.pixels.begin(), ramp.pixels.end(), 0);
  const ms::Batch scaled = collect(ms::mnist_batches(ms::items<ms::Digit>({{ramp, 4}}))).at(0);
  for (int pixel = 0; pixel < 256; ++pixel)
    EXPECT_EQ(scaled["pixel"].values<float>()[pixel], static_cast<float>(pixel) / 255 * 2 - 1);

  ms::Image on_paper = image;
  for (std::uint8_t& pixel : on_paper.pixels) pixel = 255 - pixel;
  EXPECT_EQ(ms::like_mnist(ms::converted(on_paper, ms::Color::rgb)), image);
  EXPECT_EQ(ms::like_mnist(image), image);
}

TEST(Mnist, BatchesStraightFromTheFileAreThoseOfItsImages) {
  const Folder folder;
  ms::Random random({2});
  std::string pixels(std::size_t{40} * 784, 0);
  for (char& pixel : pixels) pixel = static_cast<char>(random.bits());
  std::vector<std::uint32_t> labels(40);
  for (std::uint32_t& label : labels) label = random.below(1000);
  labels[17] = 70'000;
  folder.write("labels", idx_integers({40}, labels));
  const auto stored = ms::mnist(folder.write("images", idx_file({40, 28, 28}, pixels)));

  const auto outcome = [](const ms::Reader<ms::Digit>& digits, std::size_t shuffle, ms::Share share) {
    std::vector<std::string> seen;
    const ms::OpenOptions options{
        .seed = 3, .share = share, .on_error = ms::OnError::skip, .on_skip = [&](const ms::Error& error) {
          seen.emplace_back(error.what());
        }};
    for (const ms::Batch& batch : ms::mnist_batches(digits, {7, shuffle}).open(options))
      seen.push_back(std::to_string(digest(batch)) + to_string(batch.origins()[0]));
    return seen;
  };
  const auto plain = [](const ms::Reader<ms::Digit>& digits) {
    std::vector<std::uint64_t> digests;
    for (const ms::Batch& batch :
         (digits | ms::shuffle() | ms::batch(7)).open({.on_error = ms::OnError::skip, .on_skip = [](auto&) {
                                                       }}))
      digests.push_back(digest(batch));
    return digests;
  };
  EXPECT_EQ(plain(stored), plain(stored | ms::take(40)));
  for (const auto& digits : {stored, stored | ms::shuffle()}) {
    for (const std::size_t shuffle : {std::size_t{1}, std::size_t{9}, SIZE_MAX}) {
      const auto expected = outcome(digits | ms::take(40), shuffle, {});
      EXPECT_EQ(expected.size(), 7);
      EXPECT_EQ(outcome(digits, shuffle, {}), expected);
      EXPECT_EQ(outcome(digits, shuffle, {1, 2}), outcome(digits | ms::take(40), shuffle, {1, 2}));
    }
  }
}

TEST(Mnist, ImagesOfAnySizeTravelInBlocks) {
  const Folder folder;
  std::string pixels(std::size_t{8} * 15, 0);
  std::iota(pixels.begin(), pixels.end(), 0);
  folder.write("labels", idx_file({8}, "abcdefgh"));
  const auto digits = ms::mnist(folder.write("images", idx_file({8, 3, 5}, pixels)));
  const ms::MnistBatchOptions options{.form = {.width = 5, .height = 3}};
  auto run = ms::mnist_batches(digits, options).open();
  const ms::Batch batch = *run.begin();
  EXPECT_THAT(batch["pixel"].shape(), ElementsAre(8, 15));
  EXPECT_EQ(digest(batch), digest(collect(ms::mnist_batches(digits | ms::take(8), options)).at(0)));
  EXPECT_EQ(run.profile().stages.front().items, 1);
}

TEST(Mnist, EveryLevelIsNormalizedInBlocksAsItIsSingly) {
  const Folder folder;
  std::string levels(std::size_t{8} * 33, 0);
  std::iota(levels.begin(), levels.end(), 0);
  const auto images = ms::idx_images(folder.write("images", idx_file({8, 3, 11}, levels)));
  ms::Random random({4});
  for (int trial = 0; trial < 20; ++trial) {
    const auto normalized =
        images | ms::normalize({.mean = {static_cast<float>(random.uniform())},
                                .deviation = {static_cast<float>(random.uniform(0.01, 2))}});
    auto run = (normalized | ms::batch(8)).open();
    EXPECT_EQ(digest(*run.begin()), digest(collect(normalized | ms::take(8) | ms::batch(8)).at(0)));
    EXPECT_EQ(run.profile().stages.front().items, 1);
  }
}

TEST(Mnist, NamesWhatIsWrongWithEitherFile) {
  const Folder folder;
  const auto error = [&](const std::string& images, const std::string& labels) {
    folder.write("labels", labels);
    return error_of([&] { collect(ms::mnist(folder.write("images", images))); });
  };
  const std::string images = idx_file({2, 1, 1}, "ab");
  const std::string labels = idx_file({2}, "\1\2");
  for (std::size_t length = 0; length < images.size(); ++length)
    EXPECT_THAT(error(images.substr(0, length), labels), HasSubstr("images: ")) << length;
  EXPECT_THAT(error(images + "c", labels), HasSubstr("promises [2, 1, 1], but 3 bytes follow"));
  EXPECT_THAT(error(idx_file({1U << 31U, 1U << 31U, 4}, ""), labels), HasSubstr("but 0 bytes follow"));
  EXPECT_THAT(error(labels, labels), HasSubstr("images: not a file of images: its shape is [2]"));
  EXPECT_THAT(error(images, idx_file({1}, "\1")), HasSubstr("labels: there are 1 labels for 2 images"));
  EXPECT_THAT(error(images, idx_integers({2}, {1, UINT32_MAX})),
              testing::ContainsRegex("images:2: mnist: its label in .* is -1, outside 0 to 65535"));
  EXPECT_THAT(error(images, idx_file({2, 8}, std::string(16, 0))), HasSubstr("not a file of labels"));
  EXPECT_THAT(error(idx_integers({2, 1, 1}, {1, 2}), labels), HasSubstr("pixels are not unsigned bytes"));
  EXPECT_THAT(error_of([&] { ms::mnist(folder.write("more-images", images)); }),
              HasSubstr("more-labels, are not beside it"));
}

TEST(Mnist, ReadsTheRealTestSet) {
  const std::string path = real_data("mnist/t10k-images-idx3-ubyte.gz");
  if (!std::filesystem::exists(path)) GTEST_SKIP() << "no real data";
  const auto labels = collect(ms::mnist(path) | ms::map([](const ms::Digit& digit) { return digit.label; }));
  ASSERT_EQ(labels.size(), 10'000);
  EXPECT_THAT(std::vector(labels.begin(), labels.begin() + 5), ElementsAre(7, 2, 1, 0, 4));
}

}  // namespace
