#include <cmath>
#include <functional>
#include <map>

#include "millstream/readers.hpp"
#include "support/images.hpp"
#include "support/support.hpp"

namespace {

/// Of any size up to `side`, grey or RGB, and over any range of levels.
ms::Image drawn_image(ms::Random& random, int side) {
  const auto width = static_cast<std::int64_t>(1 + random.below(side));
  const auto height = static_cast<std::int64_t>(1 + random.below(side));
  ms::Image image = ms::Image::blank(width, height, random.below(2) == 0 ? ms::Color::gray : ms::Color::rgb);
  const std::uint64_t darkest = random.below(2) == 0 ? 0 : random.below(100);
  const std::uint64_t levels = darkest == 0 ? 256 : 1 + random.below(150);
  for (std::uint8_t& value : image.pixels) value = darkest + random.below(levels);
  return image;
}

using PixelWork = std::function<ms::Image(ms::Image, ms::Random&)>;

/// The FNV-1a hash of what the work makes of forty images.
std::uint32_t hash_of_results(const PixelWork& work) {
  ms::Random random({7});
  std::uint32_t hash = 2'166'136'261;
  for (int round = 0; round < 40; ++round) {
    const ms::Image result = work(drawn_image(random, round % 10 == 0 ? 200 : 40), random);
    for (const std::uint8_t value : result.pixels) hash = (hash ^ value) * 16'777'619;
  }
  return hash;
}

PixelWork resizing(ms::Interpolation filter) {
  return [filter](ms::Image image, ms::Random& random) {
    const auto side = [&random] {
      return 1 + static_cast<int>(random.below(random.below(4) == 0 ? 200 : 24));
    };
    return ms::resized(std::move(image), {.width = side(), .height = side(), .interpolation = filter});
  };
}

PixelWork adjusting(ms::Adjustment adjustment, double least, double most) {
  return [=](ms::Image image, ms::Random& random) {
    return ms::adjusted(std::move(image), adjustment, random.uniform(least, most));
  };
}

PixelWork warping(ms::Interpolation filter) {
  return ms::random_affine({.degrees = {-180, 180},
                            .translate_x = 0.3,
                            .scale = {0.5, 2},
                            .shear_x = {-30, 30},
                            .interpolation = filter,
                            .fill = {1, 2, 3}});
}

PixelWork padded_cropping(ms::PaddingMode mode) {
  return ms::random_crop(
      {.width = 33, .height = 21, .padding = {9, 4, 50, 3, mode, {1, 2, 3}}, .pad_if_needed = true});
}

// These hashes come from plain loops over one pixel at a time, which the tests in python/tests held to
// Pillow's and torchvision's pixels. No vector unit and no faster kernel may change them.
TEST(PixelKernels, GiveTheSameBytesEverywhere) {
  using enum ms::Adjustment;
  using enum ms::Interpolation;
  const std::map<std::string, std::pair<PixelWork, std::uint32_t>> pinned{
      {"resize linear", {resizing(linear), 0x4AED3473}},
      {"resize cubic", {resizing(cubic), 0x258BEDE3}},
      {"resize area", {resizing(area), 0x4D11950F}},
      {"resize nearest", {resizing(nearest), 0x00C7F69B}},
      {"warp linear", {warping(linear), 0x7484F79B}},
      {"warp cubic", {warping(cubic), 0xB2035A21}},
      {"warp nearest", {warping(nearest), 0xD3E68A02}},
      {"pad constant", {padded_cropping(ms::PaddingMode::constant), 0x8C95DA8B}},
      {"pad edge", {padded_cropping(ms::PaddingMode::edge), 0xD4B6A325}},
      {"pad reflect", {padded_cropping(ms::PaddingMode::reflect), 0x58DE21AA}},
      {"pad symmetric", {padded_cropping(ms::PaddingMode::symmetric), 0x30243526}},
      {"flip", {ms::random_flip(1, ms::ImageFields()), 0xB93C0FA0}},
      {"brightness", {adjusting(brightness, 0, 3), 0x390B0083}},
      {"contrast", {adjusting(contrast, 0, 3), 0x4F60EEEF}},
      {"saturation", {adjusting(saturation, 0, 3), 0x7F7CF18F}},
      {"hue", {adjusting(hue, -0.5, 0.5), 0xB684129B}},
      {"sharpness", {adjusting(sharpness, 0, 3), 0xFD996816}},
      {"posterize", {adjusting(posterize, 0, 8), 0x1B328437}},
      {"solarize", {adjusting(solarize, 0, 256), 0xF18C4715}},
      {"solarize_add", {adjusting(solarize_add, 0, 256), 0x8C6B0193}},
      {"autocontrast", {adjusting(autocontrast, 0, 0), 0x5F936EB2}},
      {"equalize", {adjusting(equalize, 0, 0), 0xF853AE32}},
  };
  for (const auto& [name, work] : pinned) EXPECT_EQ(hash_of_results(work.first), work.second) << name;
}

// These are the bytes of OpenCV 4's warpPerspective and remap. A run that is resumed on a build with another
// version of OpenCV must see the same images.
TEST(PixelKernels, DistortTheSameWithEveryOpenCv) {
  const auto distorting = [](const ms::DistortOptions& options) -> PixelWork {
    return
        [=](ms::Image image, ms::Random& random) { return ms::distorted(std::move(image), options, random); };
  };
  EXPECT_EQ(hash_of_results(distorting({})), 0x645D3280);
  EXPECT_EQ(hash_of_results(distorting({.elastic = 0.05, .stroke = 0.3})), 0xDC3796C1);
}

/// Two images of one size, the second of which lies at an odd place in its batch if the size is odd.
template <class E>
void expect_normalized_as_defined(const ms::Image& image, ms::ImageLayout layout) {
  const std::size_t channels = image.channels();
  std::vector<float> mean{0.485, 0.456, 0.406};
  std::vector<float> deviation{0.229, 0.224, 0.225};
  mean.resize(channels);
  deviation.resize(channels);
  std::vector<E> expected(image.bytes());
  for (std::size_t i = 0; i < image.bytes(); ++i) {
    const std::size_t channel = i % channels;
    const std::size_t planar = channel * (image.bytes() / channels) + i / channels;
    expected[layout == ms::ImageLayout::chw ? planar : i] =
        E((static_cast<float>(image.pixels[i]) / 255 - mean[channel]) / deviation[channel]);
  }
  const auto samples =
      ms::items<ms::Image>({image, image}) | ms::normalize({mean, deviation, layout, ms::dtype_of<E>()});
  const ms::Column column = collect(samples | ms::batch(2)).at(0)["image"];
  for (const std::size_t row : {0, 1})
    EXPECT_TRUE(std::ranges::equal(std::as_bytes(column.row<E>(row)), std::as_bytes(std::span(expected))));
}

// The largest are written past the caches.
constexpr std::array<std::pair<int, int>, 4> kernel_sizes{{{1, 1}, {8, 4}, {13, 5}, {257, 257}}};

TEST(PixelKernels, NormalizeAsDefinedInEveryTypeLayoutAndSize) {
  for (const auto& [width, height] : kernel_sizes) {
    for (const ms::Color color : {ms::Color::gray, ms::Color::rgb}) {
      for (const ms::ImageLayout layout : {ms::ImageLayout::hwc, ms::ImageLayout::chw}) {
        const ms::Image image = noise_image(width, height, color);
        expect_normalized_as_defined<float>(image, layout);
        expect_normalized_as_defined<ms::Float16>(image, layout);
        expect_normalized_as_defined<ms::BFloat16>(image, layout);
      }
    }
  }
}

TEST(PixelKernels, PutChannelsFirstAtEverySize) {
  for (const auto& [width, height] : kernel_sizes) {
    const ms::Image image = noise_image(width, height);
    std::vector<std::uint8_t> expected(image.bytes());
    for (std::size_t i = 0; i < image.bytes(); ++i)
      expected[i % 3 * width * height + i / 3] = image.pixels[i];
    const ms::Batch batch =
        collect(ms::items<ms::Image>({image}) | ms::channels_first() | ms::batch(1)).at(0);
    EXPECT_TRUE(std::ranges::equal(batch["image"].row<std::uint8_t>(0), expected));
  }
}

template <class E>
void expect_mixed_as_defined() {
  const ms::Image image = noise_image(13, 5);
  const auto plain = ms::items(std::vector{ms::Example(image, 0), ms::Example(ms::flipped(image), 1)}) |
                     ms::normalize({.mean = {0.5}, .dtype = ms::dtype_of<E>()}) | ms::batch(2);
  const ms::Column before = collect(plain).at(0)["image"];
  const ms::Batch mixed = collect(plain | ms::mixup({.classes = 2})).at(0);
  const std::span<const float> shares = mixed["label"].row<float>(0);
  for (std::size_t i = 0; i < image.bytes(); ++i) {
    const E expected(static_cast<float>(before.row<E>(1)[i]) * shares[1] +
                     static_cast<float>(before.row<E>(0)[i]) * shares[0]);
    ASSERT_EQ(static_cast<float>(mixed["image"].row<E>(0)[i]), static_cast<float>(expected));
  }
}

TEST(PixelKernels, MixAsDefinedInEveryType) {
  expect_mixed_as_defined<float>();
  expect_mixed_as_defined<ms::Float16>();
  expect_mixed_as_defined<ms::BFloat16>();
}

}  // namespace
