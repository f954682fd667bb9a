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

ms::Image drawn(const std::string& word, const std::filesystem::path& font, bool cropped = false) {
  return collect(ms::rendered_words(
                     {.fonts = {font}, .count = 1, .words = ms::WordList{{word}}, .varied = cropped}))
      .front()
      .input;
}

// Unicode also has code points for the joined forms of Arabic letters.
TEST(RenderedWords, JoinArabicLetters) {
  EXPECT_EQ(drawn("\u0628\u064A\u062A", sans_font, true), drawn("\uFE91\uFEF4\uFE96", sans_font, true));
  EXPECT_NE(drawn("\u0628\u064A\u062A", sans_font, true), drawn("\uFE8F\uFEF1\uFE95", sans_font, true));
}

// A yod is a small mark high on the line, and a shin is as tall as most letters.
TEST(RenderedWords, StartHebrewAtTheRight) {
  const ms::Image word = drawn("\u05D9\u05D9\u05D9\u05D9\u05E9\u05E9", sans_font);
  std::array<int, 2> ink{};
  for (std::size_t at = 0; at < word.bytes(); ++at)
    ink.at(2 * (at % word.width) / word.width) += word.pixels[at] < 110 ? 1 : 0;
  EXPECT_GT(ink[0], 1.3 * ink[1]);
}

TEST(RenderedWords, FormConjunctsAndStackMarks) {
  EXPECT_LT(drawn("\u0915\u094D\u0937", devanagari_font).width,
            drawn("\u0915\u094D\u200C\u0937", devanagari_font).width - 10);
  // A tone mark is raised to clear the vowel below it.
  EXPECT_NE(drawn("\u0E17\u0E35\u0E48", thai_font), drawn("\u0E17\u0E35", thai_font));
  EXPECT_NEAR(drawn("\u0E17\u0E35\u0E48", thai_font).width, drawn("\u0E17", thai_font).width, 5);
}

TEST(RenderedWords, LeaveOutTheDingbatsOfAFolder) {
  const Folder folder;
  const std::filesystem::path fonts = postscript_fonts;
  const auto words = [&folder] {
    return collect(ms::rendered_words({.fonts = {folder.path()}, .count = 30}));
  };
  std::filesystem::copy(sans_font, folder.path());
  const auto expected = words();
  for (const char* name : {"D050000L.otf", "StandardSymbolsPS.otf"})
    std::filesystem::copy(fonts / name, folder.path());
  EXPECT_TRUE(words() == expected);
  const auto all = ms::detail::fonts_in(fonts);
  EXPECT_EQ(ms::fonts_that_draw(all, {"Road"}).size(), all.size() - 2);
  EXPECT_THAT(ms::fonts_that_draw({sans_font, thai_font, folder.write("a.ttf", "text")}, {"\u0E17"}),
              testing::ElementsAre(thai_font));
}

TEST(RenderedWords, KeepTheirLabelsInAnyCaseAndMayPassOverWords) {
  std::set<bool> is_wide;
  for (const auto& [image, label] :
       collect(ms::rendered_words({.fonts = {sans_font},
                                   .count = 40,
                                   .words = ms::WordList{{"llllllllll", "京", " "}},
                                   .varied = true,
                                   .any_case = true,
                                   .only_drawable = true}))) {
    EXPECT_EQ(label, "llllllllll");
    is_wide.insert(image.width > 170);  // A capital L takes 18 pixels, and a small one 9.
  }
  EXPECT_EQ(is_wide.size(), 2);
}

TEST(RenderedWords, VariedScenesComeInManyAspectsOnAnyThreads) {
  const auto words = ms::rendered_words({.fonts = {sans_font},
                                         .count = 300,
                                         .words = ms::WordList{{"STATION", "."}},
                                         .scene = true,
                                         .varied = true});
  const auto samples = collect(words, {.threads = 1});
  std::set<double> aspects;
  for (const auto& [image, label] : samples) {
    if (label.size() > 1) aspects.insert(1.0 * image.width / image.height);
  }
  EXPECT_LT(*aspects.begin(), 2);
  EXPECT_GT(*aspects.rbegin(), 6);
  EXPECT_TRUE(samples == collect(words, {.threads = 4}));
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
