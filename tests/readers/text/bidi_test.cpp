#include "millstream/readers/bidi.hpp"

#include "millstream/readers/detail/text.hpp"
#include "support/support.hpp"

namespace {

/// Capitals stand for Hebrew letters or for Arabic ones, as in the examples of Unicode's annex 9.
std::string in_script(char32_t first_letter, std::string_view text) {
  std::u32string symbols;
  for (const char c : text)
    symbols += 'A' <= c && c <= 'Z' ? first_letter + (c - 'A') : static_cast<char32_t>(c);
  return ms::detail::to_utf8(symbols);
}
std::string hebrew(std::string_view text) { return in_script(U'\u05D0', text); }
std::string arabic(std::string_view text) { return in_script(U'\u0627', text); }

TEST(Bidi, ReordersBothWays) {
  for (const auto& [typed, displayed] : std::vector<std::pair<std::string, std::string>>{
           {"plain (1) é", "plain (1) é"},
           {hebrew("ABC DE"), hebrew("ED CBA")},
           {hebrew("ABC 125 DE"), hebrew("ED 125 CBA")},
           {hebrew("ABC 12.5%"), hebrew("12.5% CBA")},
           {hebrew("ABC (DE)!"), hebrew("!(ED) CBA")},
           {hebrew("ABCD xy EFG"), hebrew("GFE xy DCBA")},
           {hebrew("see the ABC now"), hebrew("see the CBA now")},
           {arabic("ABC 12/03/2020"), arabic("12/03/2020 CBA")},
           {arabic("ABC 12-34"), arabic("34-12 CBA")},
           {arabic("A\u064EB \u0661\u0662"), arabic("\u0661\u0662 BA\u064E")}}) {
    EXPECT_EQ(ms::in_display_order(typed), displayed);
    EXPECT_EQ(ms::in_typed_order(displayed), typed);
  }
}

TEST(Bidi, WordsAndNumbersComeBackAsTheyWereTyped) {
  ms::Random random({7});
  for (int line = 0; line < 2000; ++line) {
    std::string pattern = "AB";
    for (std::size_t words = random.below(5); words > 0; --words)
      pattern += std::array{" CDE", " F,", " 17", " 3.50", " (GH)", " 9:41", " I."}.at(random.below(7));
    const std::string typed = line % 2 == 0 ? hebrew(pattern) : arabic(pattern);
    ASSERT_EQ(ms::in_typed_order(ms::in_display_order(typed)), typed) << pattern;
  }
}

}  // namespace
