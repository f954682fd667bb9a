#include "millstream/readers.hpp"
#include "support/fonts.hpp"
#include "support/images.hpp"
#include "support/support.hpp"

namespace {

ms::Image sheet_labelled(const std::string& label) {
  return ms::contact_sheet({{noise_image(30, 90), label}, {noise_image(30, 90), ""}}, sans_font);
}

TEST(ContactSheet, ShowsEverySampleWhateverItsSize) {
  const std::vector<ms::Example<ms::Image, std::string>> samples{
      {noise_image(40, 10), "a"}, {noise_image(9, 256, ms::Color::gray), "b"}, {noise_image(3000, 2), "c"}};
  const ms::Image sheet = ms::contact_sheet(samples, sans_font);
  EXPECT_LT(sheet.width, 600);
  for (const ms::Image& shown :
       {samples[0].input, ms::converted(samples[1].input, ms::Color::rgb),
        ms::resized(samples[2].input, {.width = 256, .height = 1, .antialias = true})}) {
    EXPECT_FALSE(std::ranges::search(sheet.pixels, std::span(shown.pixels).last(3UL * shown.width)).empty());
  }
  EXPECT_GT(ms::contact_sheet({}, sans_font).width, 0);
}

TEST(ContactSheet, DrawsAnyLabelInsideItsCell) {
  const ms::Image blank = sheet_labelled("");
  EXPECT_EQ(sheet_labelled("  "), blank);
  EXPECT_NE(sheet_labelled("é"), sheet_labelled("e"));
  for (const std::string& label :
       {std::string("日本語"), std::string("\xFF\n\0", 3), std::string(100'000, 'W')}) {
    const ms::Image sheet = sheet_labelled(label);
    ASSERT_EQ(sheet.bytes(), blank.bytes());
    EXPECT_NE(sheet, blank);
    for (std::size_t i = 0; i < sheet.bytes(); ++i) {
      const bool in_first_column = std::cmp_less(i / 3 % sheet.width, sheet.width / 2);
      ASSERT_TRUE(in_first_column || sheet.pixels[i] == blank.pixels[i]);
    }
  }
  EXPECT_THAT(error_of([] { ms::contact_sheet({}, "absent.ttf"); }), testing::HasSubstr("absent.ttf"));
}

TEST(ContactSheet, ShapesLabelsAndFindsAFontForTheirScript) {
  EXPECT_EQ(sheet_labelled("\u0628\u064A\u062A"), sheet_labelled("\uFE91\uFEF4\uFE96"));
  EXPECT_EQ(sheet_labelled("\u05D0 12"), sheet_labelled("\u202D12 \u05D0\u202C"));
  // Boxes would look alike.
  EXPECT_NE(sheet_labelled("\u0915"), sheet_labelled("\u0916"));
  EXPECT_NE(sheet_labelled("\u0E01"), sheet_labelled("\u0E02"));
}

}  // namespace
