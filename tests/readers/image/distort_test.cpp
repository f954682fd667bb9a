#include <algorithm>

#include "millstream/readers.hpp"
#include "support/support.hpp"

namespace {

constexpr ms::DistortOptions no_distortion{0, 0, 0, 0, 0, 0, 0, 0};

/// Black marks near both ends of a white strip, where a word's first and last letters are.
ms::Image marked_strip() {
  ms::Image image = ms::Image::blank(200, 32, ms::Color::gray);
  for (int i = 0; i < 200 * 32; ++i) {
    const int from_end = std::min(i % 200, 199 - i % 200);
    image.pixels[i] = from_end >= 4 && from_end < 10 && i / 200 >= 8 && i / 200 < 24 ? 0 : 255;
  }
  return image;
}

TEST(RandomDistort, DoesNothingWithEveryPartOffAndSomethingWithEachOn) {
  const auto strips = ms::items(std::vector(20, marked_strip()));
  EXPECT_TRUE(collect(strips | ms::random_distort(no_distortion)) == collect(strips));
  using Options = ms::DistortOptions;
  for (const auto part : {&Options::shift, &Options::tilt, &Options::slant, &Options::perspective,
                          &Options::blur, &Options::noise, &Options::contrast, &Options::inversion}) {
    Options options = no_distortion;
    options.*part = Options().*part;
    EXPECT_FALSE(collect(strips | ms::random_distort(options)) == collect(strips));
    options.*part = -1;
    EXPECT_THROW(ms::random_distort(options), std::invalid_argument);
  }
}

TEST(RandomDistort, KeepsTheEndsOfALongWordInView) {
  const auto strips = ms::items(std::vector(300, marked_strip()));
  for (const ms::Image& image :
       collect(strips | ms::random_distort({.noise = 0, .contrast = 0, .inversion = 0}))) {
    std::array<int, 2> dark{};
    for (int i = 0; i < 200 * 32; ++i) dark[i % 200 / 100] += image.pixels[i] < 128 ? 1 : 0;
    EXPECT_THAT(dark, testing::Each(testing::Gt(6 * 16 * 2 / 3)));
  }
}

TEST(RandomDistort, DependsOnSeedAndPassAlone) {
  const auto images =
      ms::items(std::vector(50, ms::converted(marked_strip(), ms::Color::rgb))) | ms::random_distort();
  EXPECT_TRUE(collect(images, {.threads = 1}) == collect(images, {.threads = 8}));
  EXPECT_FALSE(collect(images) == collect(images, {.pass = 1}));
}

}  // namespace
