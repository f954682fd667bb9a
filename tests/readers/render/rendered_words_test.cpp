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

TEST(RenderedWords, ComeFromTheListInBothLooks) {
  const Folder folder;
  const auto words =
      ms::WordList::load(folder.write("w.txt", "\uFEFFNo. 7\r\n\r\n  cafe\u0301 \r\n\uFEFF.\r\n"));
  for (const bool scene : {false, true}) {
    std::set<std::string> labels;
    for (const auto& [image, label] :
         collect(ms::rendered_words({.fonts = {sans_font}, .count = 200, .words = words, .scene = scene}))) {
      labels.insert(label);
      EXPECT_GT(std::ranges::max(image.pixels) - std::ranges::min(image.pixels), 20) << label;
    }
    EXPECT_THAT(labels, testing::ElementsAre(".", "No. 7", "café"));
  }
}

// The monospaced font has no circled digits, and would draw its box.
TEST(RenderedWords, PassOverAFontThatLacksASymbol) {
  const std::string mono = std::filesystem::path(sans_font).replace_filename("DejaVuSansMono.ttf");
  ASSERT_THAT(error_of([&] { ms::rendered_words({.fonts = {mono}, .alphabet = "①"}); }),
              testing::StartsWith("no font"));
  ms::RenderOptions options{.fonts = {mono, sans_font}, .count = 40, .words = ms::WordList{{"iiiiiiii①"}}};
  // Eight i's take 32 * 0.28 pixels each in the one font, and 32 * 0.6 in the other.
  for (const auto& [image, label] : collect(ms::rendered_words(options))) EXPECT_LT(image.width, 8 * 19);
}

TEST(RenderedWords, RefuseWhatTheyCannotDraw) {
  const Folder folder;
  EXPECT_THAT(error_of([] { ms::rendered_words({.fonts = {sans_font}, .alphabet = "a京"}); }),
              testing::StartsWith("no font has '京' (U+4EAC)"));
  EXPECT_THAT(error_of([&] { ms::rendered_words({.fonts = {folder.write("a.ttf", "text")}}); }),
              testing::EndsWith("a.ttf: not a scalable font"));
  const auto error_with = [&folder](const std::string& lines) {
    return error_of([&] {
      ms::rendered_words({.fonts = {sans_font}, .words = ms::WordList::load(folder.write("w.txt", lines))});
    });
  };
  EXPECT_THAT(error_with("a\n\nb京\n"), testing::HasSubstr("w.txt:3: no font has '京'"));
  EXPECT_THAT(error_with("a\nשלום\n"),
              testing::HasSubstr("w.txt:2: 'ש' (U+05E9) is a combining mark or is written from the right"));
  EXPECT_THAT(error_with("a\t12\n"), testing::HasSubstr("w.txt:1: the line has more than one column"));
  EXPECT_THAT(error_with("a,\n\"b\"\nc\n"),
              testing::HasSubstr("w.txt: most words are in quotes or end in a separator"));
  EXPECT_THAT(error_with("a\ncaf\xe9\n"), testing::HasSubstr("w.txt:2: the text is not UTF-8"));
  EXPECT_THAT(error_with(" \n"), testing::HasSubstr("w.txt: the file has no word"));
  const Folder empty;
  EXPECT_THAT(error_of([&] { ms::rendered_words({.fonts = {empty.path()}}); }),
              testing::HasSubstr("the folder has no .ttf"));
  EXPECT_THROW(ms::rendered_words({}), std::invalid_argument);
  EXPECT_THROW(ms::rendered_words({.fonts = {sans_font}, .min_length = 9}), std::invalid_argument);
}

}  // namespace
