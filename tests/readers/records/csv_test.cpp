#include "millstream/readers/detail/csv.hpp"

#include "support/support.hpp"

namespace {

using ms::detail::CsvCell;

/// A flawed cell is shown as its flaw.
std::vector<std::string> cell_texts(const std::vector<CsvCell>& cells) {
  std::vector<std::string> texts;
  for (const auto& [text, flaw] : cells) {
    const char* name = flaw == CsvCell::Flaw::open_quote ? "<open>" : "<text after>";
    texts.push_back(flaw == CsvCell::Flaw::none ? text : name);
  }
  return texts;
}

std::vector<std::string> csv_texts(std::string_view line, char separator = ',') {
  return cell_texts(ms::detail::split_csv(line, separator));
}

TEST(Csv, TakesOffQuotesAndTheBlanksOutsideThem) {
  using testing::ElementsAre;
  EXPECT_THAT(csv_texts(R"( a b ,, " c,""d"" " ,"",)"), ElementsAre("a b", "", R"( c,"d" )", "", ""));
  EXPECT_THAT(csv_texts("\t\"a\tb\"\t c,d\t", '\t'), ElementsAre("", "a\tb", "c,d", ""));
  EXPECT_THAT(csv_texts(R"(5" disk|a ""b"" |c)", '|'), ElementsAre(R"(5" disk)", R"(a ""b"")", "c"));
  EXPECT_THAT(csv_texts(""), ElementsAre(""));
  EXPECT_THAT(csv_texts(std::string(1000, 'a') + ",b"), ElementsAre(std::string(1000, 'a'), "b"));
}

TEST(Csv, AFlawConcernsOnlyItsCell) {
  using testing::ElementsAre;
  EXPECT_THAT(csv_texts(R"("a" b,c,"d" "e","f"g)"),
              ElementsAre("<text after>", "c", "<text after>", "<text after>"));
  EXPECT_THAT(csv_texts(R"(a,"b"",c)"), ElementsAre("a", "<open>"));
}

TEST(Csv, TheShortCutForLinesWithoutQuotesMatchesTheParser) {
  constexpr std::string_view symbols = "ab,,; \t";
  ms::Random random({1});
  for (int trial = 0; trial < 2000; ++trial) {
    std::string line(random.below(10), ' ');
    for (char& c : line) c = symbols[random.below(symbols.size())];
    for (const char separator : {',', '\t', ' '}) {
      ms::detail::CsvReader reader(separator);
      reader.add_line(line);
      ASSERT_EQ(csv_texts(line, separator), cell_texts(reader.take_row())) << line;
    }
  }
}

TEST(Csv, TheSearchForAnOpenQuoteMatchesTheParser) {
  ms::Random random({2});
  for (int trial = 0; trial < 3000; ++trial) {
    std::string text;
    ms::detail::CsvReader reader(',');
    bool is_open = false;
    do {
      std::string line;
      for (auto cell = random.below(4); cell > 0; --cell)
        line +=
            std::array{",", "a,", "5\" a,", R"( "b,""" ,)", "\"\",", R"("c""d,)", "e\","}.at(random.below(7));
      text += line + '\n';
      is_open = ms::detail::ends_in_quotes(line, ',', is_open);
      const bool parser_ends = reader.add_line(line);
      // After a faulty quote, the two may end the row in different places. It is refused either way.
      if (is_open == parser_ends) {
        ASSERT_THAT(cell_texts(reader.take_row()), testing::Contains("<text after>")) << text;
        break;
      }
    } while (is_open);
  }
}

TEST(Csv, ARowGoesOnWhileAQuoteIsOpen) {
  using testing::ElementsAre;
  ms::detail::CsvReader reader(';');
  EXPECT_FALSE(reader.add_line("a;\"b"));
  EXPECT_FALSE(reader.add_line(""));
  EXPECT_TRUE(reader.add_line("c\";d"));
  EXPECT_THAT(cell_texts(reader.take_row()), ElementsAre("a", "b\n\nc", "d"));
  EXPECT_FALSE(reader.add_line("\"e"));
  EXPECT_THAT(cell_texts(reader.take_row()), ElementsAre("<open>"));
  EXPECT_TRUE(reader.add_line("f"));
  EXPECT_THAT(cell_texts(reader.take_row()), ElementsAre("f"));
}

}  // namespace
