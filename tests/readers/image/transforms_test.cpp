#include <cmath>
#include <numeric>

#include "millstream/pipeline/detail/rewrites.hpp"
#include "millstream/readers.hpp"
#include "support/images.hpp"
#include "support/opencv.hpp"
#include "support/support.hpp"

namespace {

using testing::ElementsAre;

ms::Image gray_image(int width, std::vector<std::uint8_t> pixels) {
  const int height = static_cast<int>(pixels.size()) / width;
  return {width, height, ms::Color::gray, std::move(pixels)};
}

TEST(Resize, KeepsTheAspectAndPads) {
  const ms::Image tall = gray_image(1, {7, 7});
  EXPECT_EQ(ms::resized(tall, {.width = 4, .height = 2, .fit = ms::Fit::center, .fill = 9}),
            gray_image(4, {9, 7, 9, 9, 9, 7, 9, 9}));
  EXPECT_EQ(ms::resized(tall, {.width = 3, .height = 4, .fit = ms::Fit::start, .fill = 9}),
            gray_image(3, {7, 7, 9, 7, 7, 9, 7, 7, 9, 7, 7, 9}));
  const ms::Image thread = gray_image(100, std::vector<std::uint8_t>(100, 7));
  EXPECT_EQ(ms::resized(thread, {.width = 2, .height = 3, .fit = ms::Fit::center, .antialias = true}),
            gray_image(2, {0, 0, 7, 7, 0, 0}));
}

TEST(Resize, ToAShorterSide) {
  const auto size_of = [](int width, int height, int side) {
    const ms::Image image =
        ms::resized(ms::Image::blank(width, height, ms::Color::gray), {.shorter_side = side});
    return std::pair(image.width, image.height);
  };
  EXPECT_EQ(size_of(500, 375, 256), std::pair(341, 256));
  EXPECT_EQ(size_of(3, 5, 4), std::pair(4, 6));
  EXPECT_THAT(error_of([&] { size_of(1, 60'000, 256); }), testing::HasSubstr("over the limit"));
}

TEST(Resize, LinearGivesOpenCvsBytesAtEverySize) {
  ms::Random random({1});
  const auto side = [&random](int most) { return 1 + static_cast<int>(random.below(most)); };
  for (int round = 0; round < 600; ++round) {
    const cv::Size size(side(90), side(9));
    // Shrinking passes the limits of the vectorised kernel, and OpenCV treats halving as a case of its own.
    const cv::Size stored = round % 25 == 0 ? size * 2 : cv::Size(side(6 * size.width), side(12));
    ms::Image image =
        noise_image(stored.width, stored.height, round % 2 == 0 ? ms::Color::gray : ms::Color::rgb);
    cv::Mat expected;
    cv::resize(cv::Mat(stored, CV_8UC(image.channels()), image.pixels.data()), expected, size);
    ASSERT_EQ(largest_difference(
                  ms::resized(image, {.width = size.width, .height = size.height, .antialias = false}).pixels,
                  expected),
              0)
        << stored << size;
  }
}

/// Antialiased linear scaling as it is defined, one value at a time.
double tent_filtered(const ms::Image& image, const ms::Image& result, int x, int y, int channel) {
  const auto weight = [](int from, int from_size, int to, int to_size) {
    const double step = 1.0 * from_size / to_size;
    return std::max(1 - std::abs(from + 0.5 - (to + 0.5) * step) / std::max(step, 1.0), 0.0);
  };
  double sum = 0;
  double total = 0;
  for (int i = 0; i < image.width * image.height; ++i) {
    const double share = weight(i % image.width, image.width, x, result.width) *
                         weight(i / image.width, image.height, y, result.height);
    sum += share * image.pixels[i * image.channels() + channel];
    total += share;
  }
  return sum / total;
}

TEST(Resize, AntialiasesAsDefined) {
  ms::Random random({1});
  const auto side = [&random](int most) { return 1 + static_cast<int>(random.below(most)); };
  for (int round = 0; round < 60; ++round) {
    const ms::Image image =
        noise_image(side(24), side(24), round % 2 == 0 ? ms::Color::gray : ms::Color::rgb);
    const ms::Image result = ms::resized(image, {.width = side(12), .height = side(12), .antialias = true});
    for (int i = 0; std::cmp_less(i, result.bytes()); ++i) {
      const int pixel = i / result.channels();
      ASSERT_NEAR(
          result.pixels[i],
          tent_filtered(image, result, pixel % result.width, pixel / result.width, i % result.channels()),
          0.501);
    }
  }
}

TEST(Resize, AntialiasesWithEveryFilter) {
  const ms::Image image = gray_image(9, {0, 200, 30, 30, 255, 90, 10, 160, 80});
  const auto shrunk = [&image](ms::Interpolation filter) {
    return ms::resized(image, {.width = 4, .height = 1, .interpolation = filter, .antialias = true}).pixels;
  };
  // The first two are Pillow's results, and the last is OpenCV's.
  EXPECT_THAT(shrunk(ms::Interpolation::linear), ElementsAre(92, 93, 108, 100));
  EXPECT_THAT(shrunk(ms::Interpolation::cubic), ElementsAre(87, 97, 111, 97));
  EXPECT_EQ(shrunk(ms::Interpolation::area), ms::resized(image, {4, 1, ms::Interpolation::area}).pixels);
}

TEST(CenterCrop, RoundsAndPadsAsTorchvisionDoes) {
  const ms::Image row = gray_image(5, {1, 2, 3, 4, 5});
  EXPECT_THAT(ms::center_cropped(row, {3, 1}).pixels, ElementsAre(2, 3, 4));
  EXPECT_THAT(ms::center_cropped(row, {4, 1}).pixels, ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(ms::center_cropped(row, {2, 1}).pixels, ElementsAre(3, 4));
  EXPECT_THAT(ms::center_cropped(row, {8, 1}).pixels, ElementsAre(0, 1, 2, 3, 4, 5, 0, 0));
  EXPECT_THAT(ms::center_cropped(row, {1, 3, 9}).pixels, ElementsAre(9, 3, 9));
}

TEST(RandomResizedCrop, GivesTheSamePixelsAsAFunction) {
  const ms::RandomCropOptions options{.width = 3, .height = 2};
  const auto image = ms::items<ms::Image>({gray_image(4, {1, 20, 3, 40, 50, 6, 70, 8, 9, 100, 11, 120})});
  const auto by_hand = ms::map([&](const ms::Image& whole, ms::Random& random) {
    return ms::random_resized_cropped(whole, options, random);
  });
  EXPECT_EQ(collect(image | by_hand), collect(image | ms::random_resized_crop(options)));
}

TEST(RandomResizedCrop, DrawsRegionsOfTheStatedAreasAndAspects) {
  constexpr int draws = 4000;
  const ms::RandomCropOptions options{.width = 8, .height = 8, .min_area = 0.1, .max_area = 0.5};
  ms::Random random({1});
  double area = 0;
  double log_aspect = 0;
  double centre = 0;
  for (int draw = 0; draw < draws; ++draw) {
    const auto [x, y, width, height] = ms::detail::plan(options, {1000, 1000}, random).region;
    ASSERT_TRUE(x >= 0 && y >= 0 && x + width <= 1000 && y + height <= 1000);
    ASSERT_NEAR(width * height / 1e6, 0.3, 0.202);
    ASSERT_NEAR(std::log(width / height), 0, std::log(4.0 / 3) + 0.004);
    area += width * height / 1e6;
    log_aspect += std::log(width / height);
    centre += x + width / 2;
  }
  EXPECT_NEAR(area / draws, 0.3, 0.01);
  EXPECT_NEAR(log_aspect / draws, 0, 0.01);
  EXPECT_NEAR(centre / draws, 500, 10);
}

TEST(RandomResizedCrop, FallsBackToTheCentre) {
  const auto region_in = [](int width, int height) {
    ms::Random random({1});
    return ms::detail::plan(ms::RandomCropOptions{8, 8}, {width, height}, random).region;
  };
  EXPECT_THAT(region_in(1000, 9), testing::FieldsAre(494, 0, 12, 9));
  EXPECT_THAT(region_in(9, 1000), testing::FieldsAre(0, 494, 9, 12));
  EXPECT_THAT(region_in(1, 1), testing::FieldsAre(0, 0, 1, 1));
}

TEST(RandomFlip, MirrorsAboutHalfAndKeepsLabels) {
  using Labelled = ms::Example<ms::Image, std::int32_t>;
  const Labelled plain{{2, 1, ms::Color::rgb, {1, 2, 3, 4, 5, 6}}, 7};
  const Labelled mirrored{{2, 1, ms::Color::rgb, {4, 5, 6, 1, 2, 3}}, 7};
  const auto samples = ms::items(std::vector(400, plain));
  const auto results = collect(samples | ms::random_flip());
  const auto flips = std::ranges::count(results, mirrored);
  EXPECT_NEAR(flips, 200, 40);
  EXPECT_EQ(std::ranges::count(results, plain), 400 - flips);
  EXPECT_EQ(collect(samples | ms::random_flip(0)), std::vector(400, plain));
  EXPECT_NE(collect(samples | ms::random_flip(), {.pass = 1}), results);
}

TEST(Normalize, ConvertsAtCollationInEitherLayout) {
  const std::vector<float> mean{0.485, 0.456, 0.406};
  const std::vector<float> deviation{0.229, 0.224, 0.225};
  const ms::Image image = noise_image(13, 5);
  const auto images = ms::items<ms::Image>({ms::flipped(image), image});
  const auto column = [](const auto& samples) { return collect(samples | ms::batch(2)).at(0)["image"]; };
  const ms::Column hwc = column(images | ms::normalize({mean, deviation}));
  const ms::Column chw = column(images | ms::normalize({mean, deviation, ms::ImageLayout::chw}));
  const ms::Column bytes = column(images | ms::channels_first());
  ASSERT_EQ(hwc.shape(), ms::Shape({2, 5, 13, 3}));
  ASSERT_EQ(chw.shape(), ms::Shape({2, 3, 5, 13}));
  ASSERT_EQ(bytes.shape(), chw.shape());
  for (std::size_t i = 0; i < image.bytes(); ++i) {
    const float expected = (static_cast<float>(image.pixels[i]) / 255 - mean[i % 3]) / deviation[i % 3];
    const std::size_t planar = i % 3 * 65 + i / 3;
    EXPECT_EQ(hwc.row<float>(1)[i], expected);
    EXPECT_EQ(chw.row<float>(1)[planar], expected);
    EXPECT_EQ(bytes.row<std::uint8_t>(1)[planar], image.pixels[i]);
  }

  const auto gray = ms::items<ms::Image>({gray_image(2, {0, 255})});
  EXPECT_THAT(to_vector(column(gray | ms::normalize({{0.5}, {0.25}})).row<float>(0)), ElementsAre(-2, 2));
  EXPECT_THAT(error_of(gray | ms::normalize({mean})), testing::HasSubstr("normalize: the image is grey"));
}

TEST(Normalize, DividesEveryLevelExactly) {
  ms::Image levels = ms::Image::blank(256, 1, ms::Color::gray);
  std::iota(levels.pixels.begin(), levels.pixels.end(), 0);
  const ms::Batch batch = collect(ms::items<ms::Image>({levels}) | ms::normalize() | ms::batch(1)).at(0);
  for (int level = 0; level < 256; ++level)
    EXPECT_EQ(batch["image"].row<float>(0)[level], static_cast<float>(level) / 255);
}

TEST(ImageStages, RefuseWrongOptionsAtOnce) {
  EXPECT_THROW(ms::resize({.width = 5, .height = 5, .shorter_side = 5}), std::invalid_argument);
  EXPECT_THROW(ms::resize({.shorter_side = -1}), std::invalid_argument);
  EXPECT_THROW(ms::center_crop({1 << 15, 1 << 15}), std::invalid_argument);
  EXPECT_THROW(ms::random_resized_crop({.width = 5, .height = 5, .max_area = 1.5}), std::invalid_argument);
  EXPECT_THROW(ms::random_resized_crop({.width = 5, .height = 5, .min_aspect = NAN}), std::invalid_argument);
  EXPECT_THROW(ms::random_flip(2), std::invalid_argument);
  EXPECT_THROW(ms::normalize({.mean = {0, 0}}), std::invalid_argument);
  EXPECT_THROW(ms::normalize({.mean = {123.7}}), std::invalid_argument);
  EXPECT_THROW(ms::normalize({.deviation = {0}}), std::invalid_argument);
}

TEST(Antialias, IsTheDefaultSoThatAThinLineSurvives) {
  ms::Image line = ms::Image::blank(32, 1, ms::Color::gray);
  std::ranges::fill(line.pixels, 0);
  line.pixels[9] = 255;
  EXPECT_THAT(ms::resized(line, {.width = 4, .height = 1}).pixels, testing::ElementsAre(11, 22, 0, 0));
  EXPECT_THAT(ms::resized(line, {.width = 4, .height = 1, .antialias = false}).pixels, testing::Each(0));
  EXPECT_TRUE(ms::RandomCropOptions().antialias);
}

TEST(ImageStages, HaveOnePositionWhetherOrNotTheDecodeIsFused) {
  const auto decoded = ms::items<ms::File>({}) | ms::decode_image();
  const ms::Reader<ms::Image> unfused(ms::detail::with_offer(node_of(decoded), nullptr));
  const auto crop = ms::random_resized_crop({8, 4});
  EXPECT_EQ((decoded | crop).open().position(), (unfused | crop).open().position());
  EXPECT_EQ((decoded | ms::prefetch() | crop).open().position(), (unfused | crop).open().position());
}

TEST(Antialias, PositionsOfRelease01OpenWhicheverItWas) {
  const auto error_at = [](const ms::Reader<ms::Image>& images, std::uint64_t chain) {
    ms::Position stored = images.open().position();
    stored.chain = chain;
    return error_of([&] { collect(images, {.from = stored}); });
  };
  const auto decoded = ms::items<ms::File>({}) | ms::decode_image();
  for (const std::uint64_t chain : {std::uint64_t{0xa6c52d394c1876da}, std::uint64_t{0x787918e8bec85614}}) {
    EXPECT_EQ(error_at(decoded | ms::resize({8, 4}), chain), "no error");
    EXPECT_EQ(error_at(decoded | ms::resize({.width = 8, .height = 4, .antialias = false}), chain),
              "no error");
    EXPECT_THAT(error_at(decoded | ms::resize({8, 5}), chain), testing::HasSubstr("another chain"));
  }
  // Only the first of these two was antialiased.
  EXPECT_EQ(error_at(decoded | ms::resize({.shorter_side = 9}) | ms::random_resized_crop({8, 4}),
                     0xcf343202fe2e373),
            "no error");
}

}  // namespace
