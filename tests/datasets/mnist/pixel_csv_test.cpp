#include <regex>

#include "millstream/datasets/small_images.hpp"
#include "millstream/pipeline.hpp"
#include "support/support.hpp"

namespace {

class PixelCsv : public testing::Test {
 public:
  std::vector<ms::Digit> read(const std::string& text) const {
    return collect(ms::mnist(folder.write("t.csv", text)));
  }
  std::string error(const std::string& text) const {
    return error_of([&] { read(text); });
  }
  static std::string replaced(const std::string& text, const char* pattern, const char* by) {
    return std::regex_replace(text, std::regex(pattern), by);
  }

  Folder folder;
  const std::string names = "p2,p3,p4,p5,p6,p7,p8,p9,p10";
  const std::string first = "0,255,3,0,40,0,9,8,0";
  const std::string second = "0,1,1,1,200,1,1,1,0";
  const std::string header = "label," + names + '\n';
  const std::string rows = "7," + first + "\n12," + second + '\n';
  const std::vector<ms::Digit> digits{{{3, 3, ms::Color::gray, {0, 255, 3, 0, 40, 0, 9, 8, 0}}, 7},
                                      {{3, 3, ms::Color::gray, {0, 1, 1, 1, 200, 1, 1, 1, 0}}, 12}};
};

TEST_F(PixelCsv, GivesTheSameImagesHoweverItWasSaved) {
  const std::string clean = header + rows;
  const std::vector<std::string> files{
      clean,
      rows,
      "\xEF\xBB\xBF" + replaced(clean, "\n", "\r\n"),
      replaced(clean, ",", "\t"),
      replaced(clean, ",", " | "),
      replaced(clean, "[^,\n]+", "\"$&\""),
      replaced(clean, "\n", ",\n,,,\n\n"),
      "sep=;\nDigits, by hand;;;;;;;;;\n" + replaced(clean, ",", ";"),
      header + replaced(rows, "\\d+", "$&.0e+00"),
      replaced(replaced(rows, ",", ";"), "\\d+", "$&,0"),
      "0,1,2,3,4,5,6,7,8,9\n" + rows,
      "p2,p1,p3,p4,p5,p6,p7,p8,p9,p10\n0,7" + first.substr(1) + "\n0,12" + second.substr(1),
      header + "7," + first + '\n' + header + "12," + second,
      ",Unnamed: 0,Kind," + names + "\n0,0,7," + first + "\n1,1,12," + second,
      names + ",writer,Class\n" + first + ",Ann,7\n" + second + ",Bo,12",
      "label,p10,p2,p3,p4,p5,p6,p7,p8,p9\n7,0,0,255,3,0,40,0,9,8\n12,0,0,1,1,1,200,1,1,1"};
  for (const std::string& text : files) EXPECT_EQ(read(text), digits) << text;
}

TEST_F(PixelCsv, NamesMayGiveRowsAndColumns) {
  const ms::Image image = read("y,1x1,1x2,1x3,1x4,1x5,2x1,2x2,2x3,2x4,2x5\n1,9," + first).at(0).input;
  EXPECT_EQ(std::pair(image.width, image.height), std::pair(5, 2));
}

TEST_F(PixelCsv, NeedsNoLabelsForPrediction) {
  for (const std::string& text :
       {names + '\n' + first, first, "id," + names + "\n5," + first, header + "?," + first})
    EXPECT_THAT(collect(ms::idx_images(folder.write("t.csv", text))), testing::ElementsAre(digits[0].input))
        << text;
}

TEST_F(PixelCsv, NamesTheLineAndTheCauseOfAFault) {
  const std::vector<std::pair<std::string, std::string>> faults{
      {header + "\n7,0,0.5,3,0,4,0,9,8,0", "t.csv:3: mnist: the pixel in column 3 is '0.5', and not a whole"},
      {header + "7,0,256,3,0,4,0,9,8,0", "t.csv:2: mnist: the pixel in column 3 is '256'"},
      {header + "7,0,nan,3,0,4,0,9,8,0", "t.csv:2: mnist: the pixel in column 3 is 'nan'"},
      {header + "7,0,,3,0,4,0,9,8,0", "t.csv:2: mnist: the pixel in column 3 is ''"},
      {header + "7,0,\"1\"2,3,0,4,0,9,8,0", "t.csv:2: mnist: column 3 has a misplaced quote"},
      {header + "cat," + first, "t.csv:2: mnist: the label in column 1 is 'cat'"},
      {rows + "7,0,1", "t.csv:3: mnist: the row has no value after column 3 of 10"},
      {rows + "7,0," + first, "t.csv:3: mnist: the row has 11 cells, and not 10"},
      {names + '\n' + first, "t.csv:1: there is no column of labels"},
      {"1,7," + first, "t.csv:1: 11 columns of pixels make no square image"},
      {"p2," + header, "t.csv:1: columns 1 and 3 name the same pixel"},
      {"a,b,c,d,e,f,g,h,i,j\n" + rows, "t.csv:1: the header does not name a column for each pixel"},
      {"0,0,9,0,9,0,9,0,0,7\n0,0,0,9,9,9,0,0,0,2", "the labels may come last"},
      {"90,90,9,0,9,0,9,8,8,7\n50,51,0,9,9,9,0,4,4,2", "the labels may come last"},
      {header, "t.csv: the file has no row below its header"},
      {"a,b\n1,2\n", "t.csv: neither an IDX file, nor a CSV file with a column for each pixel"}};
  for (const auto& [text, message] : faults) EXPECT_THAT(error(text), testing::HasSubstr(message));
}

TEST_F(PixelCsv, ABadRowCanBeSkippedAndAddsNoClass) {
  const std::string path = folder.write("t.csv", header + "99,1\n" + rows);
  const ms::OpenOptions skip{.on_error = ms::OnError::skip, .on_skip = [](const ms::Error&) {}};
  EXPECT_EQ(collect(ms::mnist(path), skip), digits);
  EXPECT_THAT(to_vector(collect(ms::mnist(path) | ms::batch(3), skip).at(0)["label"].values<std::int32_t>()),
              testing::ElementsAre(7, 12));
  EXPECT_EQ(ms::SmallImages(path).classes(), ms::numbered_classes(13));
}

}  // namespace
