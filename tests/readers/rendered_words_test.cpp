#include <algorithm>
#include <set>

#include "millstream/readers.hpp"
#include "support/fonts.hpp"
#include "support/support.hpp"

namespace {

TEST(RenderedWords, AreDarkOnLightAndWithinTheirLengths) {
  std::set<std::size_t> lengths;
  for (const auto& [image, label] : collect(ms::rendered_words({{sans_font}, 60, "Wj.", 1, 3}))) {
    lengths.insert(label.size());
    EXPECT_EQ(label.find_first_not_of("Wj."), std::string::npos);
    EXPECT_LT(std::ranges::min(image.pixels), 110);
    EXPECT_GT(image.pixels.front(), 140);
    EXPECT_GT(image.pixels.back(), 140);
  }
  EXPECT_THAT(lengths, testing::ElementsAre(1, 2, 3));
}

TEST(RenderedWords, DependOnSeedAndPassAlone) {
  const auto words = ms::rendered_words({.fonts = {sans_font}, .count = 30});
  EXPECT_TRUE(collect(words, {.threads = 1}) == collect(words, {.threads = 8}));
  EXPECT_FALSE(collect(words) == collect(words, {.seed = 1}));
  EXPECT_FALSE(collect(words) == collect(words, {.pass = 1}));
}

TEST(RenderedWords, RefuseWhatTheyCannotDraw) {
  const Folder folder;
  EXPECT_THAT(error_of([] { ms::rendered_words({.fonts = {sans_font}, .alphabet = "a京"}); }),
              testing::EndsWith("DejaVuSans.ttf: the font draws nothing for '京'"));
  EXPECT_THAT(error_of([&] { ms::rendered_words({.fonts = {folder.write("a.ttf", "text")}}); }),
              testing::EndsWith("a.ttf: not a scalable font"));
  EXPECT_THROW(ms::rendered_words({}), std::invalid_argument);
  EXPECT_THROW(ms::rendered_words({.fonts = {sans_font}, .min_length = 9}), std::invalid_argument);
}

}  // namespace
