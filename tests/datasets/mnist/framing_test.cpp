#include <algorithm>

#include "millstream/datasets/small_images.hpp"
#include "support/idx.hpp"
#include "support/support.hpp"

namespace {

constexpr ms::ImageForm centered_form{.framing = ms::Framing::centered};

struct LetterPage {
  int width = 28;
  int height = 28;
  // With these three, the letter lies as MNIST would have it: its centre of mass is at (3.2, 11.8) in its
  // box.
  int left = 11;
  int top = 2;
  int scale = 1;
  std::uint8_t paper = 0;
  std::uint8_t ink = 255;
};

/// An L of 12 x 20, with strokes of 4.
ms::Image letter_on(const LetterPage& page) {
  ms::Image image = ms::Image::blank(page.width, page.height, ms::Color::gray);
  std::ranges::fill(image.pixels, page.paper);
  for (int y = 0; y < 20 * page.scale; ++y) {
    for (int x = 0; x < (y < 16 * page.scale ? 4 : 12) * page.scale; ++x)
      image.pixels[(page.top + y) * page.width + page.left + x] = page.ink;
  }
  return image;
}

TEST(Framing, CropsAndCentresInkOfEitherPolarityAtAnyScaleAndPlace) {
  const ms::Image expected = letter_on({});
  EXPECT_EQ(fitted(expected, centered_form), expected);
  for (const auto& [paper, ink] :
       {std::pair<std::uint8_t, std::uint8_t>{0, 255}, {255, 0}, {110, 20}, {140, 230}}) {
    EXPECT_EQ(fitted(letter_on({28, 28, 0, 8, 1, paper, ink}), centered_form), expected);
    for (const int scale : {2, 7}) {
      ms::Image page = letter_on({300, 200, 31 * scale - 9, 5, scale, paper, ink});
      page.pixels[190 * 300 + 3] = ink;  // A speck.
      const ms::Image found = fitted(ms::converted(page, ms::Color::rgb), centered_form);
      // Resizing softens the edges, and no more.
      const auto is_ink = [](std::uint8_t level) { return level >= 128; };
      EXPECT_TRUE(std::ranges::equal(found.pixels, expected.pixels, {}, is_ink, is_ink))
          << +paper << ' ' << scale;
    }
  }
}

TEST(Framing, IgnoresLightThatRisesAcrossThePage) {
  for (const auto& [across, down] : {std::pair{1, 0}, {0, -1}, {-1, 1}}) {
    ms::Image page = letter_on({90, 60, 60, 9, 1, 170, 80});
    for (int at = 0; at < 90 * 60; ++at) page.pixels[at] += across * (at % 90 - 45) + down * (at / 90 - 30);
    const ms::Image found = fitted(page, centered_form);
    const auto is_close = [](int level, int expected) { return std::abs(level - expected) < 8; };
    EXPECT_TRUE(std::ranges::equal(found.pixels, letter_on({}).pixels, is_close)) << across << ' ' << down;
  }
}

TEST(Framing, TakesBlankAndNarrowPictures) {
  const ms::Image black = ms::Image::blank(28, 28, ms::Color::gray);
  EXPECT_EQ(fitted({1, 1, ms::Color::gray, {90}}, centered_form), black);
  ms::Image line = ms::Image::blank(1, 500, ms::Color::gray);
  std::fill_n(line.pixels.begin() + 9, 100, 255);
  EXPECT_EQ(std::ranges::count(fitted(line, centered_form).pixels, 255), 20);
}

TEST(Framing, IsFoundFromTheDataAndGivenToFilesThatLackIt) {
  const Folder folder;
  const auto images_of = [&folder](const LetterPage& page) {
    const ms::Image image = letter_on(page);
    folder.write("labels", idx_file({1}, "\1"));
    return ms::SmallImages(
        folder.write("images", idx_file({1, 28, 28}, {image.pixels.begin(), image.pixels.end()})));
  };
  EXPECT_EQ(images_of({}).form(), centered_form);
  EXPECT_EQ(images_of({.left = 5}).form().framing, ms::Framing::light_on_dark);
  EXPECT_EQ(images_of({.paper = 255, .ink = 0}).form().framing, ms::Framing::none);

  const auto digest_of = [&](const LetterPage& page, ms::Framing framing) {
    return digest(collect(images_of(page).batches({"0", "1"}, {.form = {.framing = framing}})).at(0));
  };
  EXPECT_EQ(digest_of({.left = 5}, ms::Framing::centered), digest_of({}, ms::Framing::none));
  // A model of release 0.1 takes a file's images as they are.
  const LetterPage inverted{.paper = 255, .ink = 0};
  EXPECT_EQ(digest_of(inverted, ms::Framing::light_on_dark), digest_of(inverted, ms::Framing::none));
}

}  // namespace
