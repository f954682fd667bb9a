#include "millstream/datasets/table.hpp"

#include <regex>
#include <set>

#include "millstream/pipeline/random.hpp"
#include "support/support.hpp"

namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

/// A hundred orders, over 25 days of March and in no order of time.
std::string table_of_orders() {
  ms::Random random({3});
  std::string text = "id,placed,shop_code,city,price,returned\n";
  for (int row = 0; row < 100; ++row) {
    const int quarter = row * 37 % 100;
    text += std::to_string(row) + ",2024-03-" + std::to_string(101 + quarter / 4).substr(1) + ' ' +
            std::to_string(100 + quarter % 4 * 6).substr(1) + ":30:00," +
            std::to_string(1002 + random.below(3)) + ',' +
            std::array{"Oslo", "Málaga", "New York", ""}.at(random.below(4)) + ',' +
            std::to_string(1000 + random.below(9000)) + ".5," + std::to_string(random.below(2)) + '\n';
  }
  return text;
}

class Table : public testing::Test {
 protected:
  ms::PreparedTable prepare(const std::string& text, ms::TableOptions options = {},
                            const ms::OpenOptions& open = {}) const {
    if (options.label.empty()) options.label = "returned";
    return ms::prepare_table(folder.write("a.csv", text), folder / "out", options, open);
  }

  std::string sets() const { return folder.read("out/train.txt") + '\n' + folder.read("out/test.txt"); }
  std::string sets_of(const std::string& text, const ms::TableOptions& options = {}) const {
    prepare(text, options);
    return sets();
  }

  std::vector<ms::CtrSample> encoded(const std::string& text, const ms::TableReading& reading = {}) const {
    return collect(ms::TableEncoder::load(folder / "out/data.encoders.txt")
                       .samples(folder.write("b.csv", text), ms::Clicks::ignored, reading));
  }

  static std::vector<std::string> kinds_in(const ms::PreparedTable& prepared) {
    std::vector<std::string> kinds;
    kinds.reserve(prepared.columns.size());
    for (const ms::TableColumn& column : prepared.columns) kinds.push_back(to_string(column.kind));
    return kinds;
  }

  static std::string with(const std::string& text, const char* pattern, const char* replacement) {
    return std::regex_replace(text, std::regex(pattern), replacement);
  }

  Folder folder;
  std::string orders = table_of_orders();
};

TEST_F(Table, KindsAreDecidedAndCanBeOverruled) {
  EXPECT_THAT(kinds_in(prepare(orders)),
              ElementsAre("left out", "time", "category", "category", "number", "label"));
  using enum ms::ColumnKind;
  EXPECT_THAT(kinds_in(prepare(orders, {.columns = {{"ID", number}, {"city", left_out}},
                                        .crosses = {{"shop code", "price"}}})),
              ElementsAre("number", "time", "category", "left out", "number", "label", "category"));

  ms::Random random({1});
  std::string text = "a,b,c,d,e,f,returned\n";
  for (int row = 0; row < 2000; ++row) {
    const std::uint64_t count = random.below(1 + random.below(60));
    text += std::to_string(count) + ',' + std::to_string(count * 1000) + ',' +
            std::to_string(count * count * 7 % 5003) + ",k" + std::to_string(random.bits()) + ",same," +
            std::to_string(14102100 + row / 200) + ",0\n";
  }
  EXPECT_THAT(kinds_in(prepare(text)),
              ElementsAre("number", "number", "category", "left out", "left out", "time", "label"));
}

TEST_F(Table, EverySpellingGivesTheCleanFilesSets) {
  const std::string clean = sets_of(orders);
  const std::string semicolons = with(orders, ",", ";");
  const char* const date = R"(2024-03-(\d\d))";
  for (const std::string& text : {
           semicolons,
           with(orders, ",", "\t"),
           with(orders, ",", " | "),
           with(orders, "\n", ",\r\n") + ",,,,,,\r\n",
           "\xEF\xBB\xBFsep=;\n" + semicolons,
           "Orders, all shops,,,,\n# Exported on Monday\n\n" + orders,
           with(orders, "^id", ""),
           with(with(orders, "^id,", ""), "([^,\n]+)", "\"$1\""),
           with(orders, "^id,placed,shop_code,city,price,returned",
                "ID,Placed ,Shop Code,CITY,Price,Returned"),
           with(orders, "(.*),(.*),(.*),(.*)\n", "$4,$3,$2,$1\n"),
           with(with(orders, "^id", "note,id"), "\n(.)", "\n\"a,\n\n\"\"b\"\"\",$1"),
           with(semicolons, R"(\.)", ","),
           with(semicolons, R"((\d)(\d{3})\.5)", "$1.$2,5"),
           with(orders, R"((\d)(\d{3})\.5)", "\"$$$1,$2.50\""),
           with(orders, R"((\d)(\d{3})\.5)", "$1.$025E+03"),
           with(orders, ",(100[234]),", ",$1.0,"),
           with(orders, R"(\.5,)", ".5 kg,"),
           with(semicolons, R"(\.5;)", ",5 EUR;"),
           with(orders, "Oslo", "Oslo."),
           with(orders, "\n50,", "\nid,placed,shop_code,city,price,returned\n,,,,,\n50,"),
           with(with(with(orders, "Málaga", "MA\u0301LAGA"), "New York", "new\u00A0york"), ",,", ",NaN,"),
           with(with(orders, ",1\n", ",True\n"), ",0\n", ",false\n"),
           with(with(orders, ",1\n", ",yes\n"), ",0\n", ",0.0\n"),
           with(orders, date, "$1/03/2024"),
           with(orders, date, "3/$1/24"),
           with(orders, date, "$1.03.2024"),
           with(orders, date, "$1 March 2024"),
           with(orders, R"( (\d\d):30:00)", "T$1:00:00.000-00:30"),
           with(with(orders, " 18:30:00", " 6:30 PM"), " 00:30:00", " 12:30 AM"),
           with(orders, R"(2024-03-(\d\d) (\d\d):30:00)", "2403$1$2.0"),
           with(orders, R"(2024-03-(\d\d) (\d\d):30:00)", "202403$1$2"),
       }) {
    EXPECT_EQ(sets_of(text), clean) << text.substr(0, 200);
  }
  EXPECT_EQ(sets_of(with(orders, "á", "\xE1"), {.format = {.encoding = "latin1"}}), clean);
  EXPECT_EQ(sets_of(with(with(orders, ",1\n", ",Sent back\n"), ",0\n", ",kept\n"), {.positive = "sent back"}),
            clean);
  EXPECT_EQ(sets_of(orders.substr(orders.find('\n') + 1),
                    {.header = {"id", "placed", "shop_code", "city", "price", "returned"}}),
            clean);
}

// A spelling with an exponent goes to the standard library's parser.
TEST_F(Table, APlainDecimalIsExactlyTheNumberThatItSpells) {
  ms::Random random({4});
  std::string plain = "a,returned\n";
  for (int row = 0; row < 500; ++row) {
    std::string digits = std::to_string(random.bits()).substr(0, 1 + random.below(15));
    plain += digits.insert(random.below(digits.size() + 1), ".") + (row % 2 == 0 ? ",0\n" : ",1\n");
  }
  const auto encoder_of = [this](const std::string& text) {
    prepare(text, {.columns = {{"a", ms::ColumnKind::category}}, .min_count = 1});
    return folder.read("out/data.encoders.txt");
  };
  EXPECT_EQ(encoder_of(plain), encoder_of(with(plain, ",([01])\n", "e0,$1\n")));
}

TEST_F(Table, RowsOfEveryLengthAreCutAsTheirQuotedCopiesAre) {
  ms::Random random({6});
  std::string text = "a,b,c,returned\n";
  for (int row = 0; row < 300; ++row) {
    for (int column = 0; column < 3; ++column)
      text += std::string(random.below(1 + row / 4), "-+x"[row % 3]) + (row % 5 == 4 ? "¬," : ",");
    text += row % 2 == 0 ? "0\n" : "1\n";
  }
  EXPECT_EQ(sets_of(text, {.min_count = 1}), sets_of(with(text, "([^,\n]+)", "\"$1\""), {.min_count = 1}));
}

TEST_F(Table, AUnitIsRememberedAndAFewNamesWithOneStayNames) {
  prepare(with(orders, R"(\.5,)", ".5 kg,"));
  const std::string row = "placed,shop_code,city,price\n2024-03-01,1002,Oslo,";
  EXPECT_EQ(encoded(row + "5000kg").at(0).deep, encoded(row + "5000").at(0).deep);
  EXPECT_THAT(error_of([&] { encoded(row + "5000 lb"); }), HasSubstr("'5000 lb' is not a number"));

  prepare("a,returned\n3G,0\n4G,1\n4G,0\nO'Neil - Ann,1\n", {.test_rows = 0});
  const auto samples = encoded("a\n4G\n4\nO’Neil – Ann\nO'Neil - Ann\n");
  EXPECT_NE(samples.at(0).deep, samples.at(1).deep);
  EXPECT_EQ(samples.at(2).deep, samples.at(3).deep);
}

TEST_F(Table, WhatMayBeAMistakeIsWarnedOf) {
  EXPECT_THAT(prepare(orders).warnings, testing::IsEmpty());
  const std::string serial_days = with(orders, R"(2024-03-(\d\d) (\d\d):30:00)", "453$1.$2");
  EXPECT_THAT(prepare(serial_days).warnings,
              ElementsAre(HasSubstr("column 'placed' is not taken as a time")));
  EXPECT_THAT(prepare(serial_days, {.columns = {{"placed", ms::ColumnKind::time}}}).warnings,
              testing::IsEmpty());
  EXPECT_THAT(prepare(with(orders, ",1\n", ",0\n")).warnings, ElementsAre(HasSubstr("the same label")));
}

TEST_F(Table, DatesAndAmountsThatAreNotUnderstoodAreWarnedOf) {
  EXPECT_THAT(prepare(with(orders, ":30:00", ":30:00 EST")).warnings,
              ElementsAre(HasSubstr("'placed' is not taken as a time")));
  EXPECT_THAT(prepare(with(orders, R"(,(\d+\.5))", ",USD $1")).warnings,
              ElementsAre(HasSubstr("'price' is not taken as a number")));
  const auto salaries = prepare(with(with(orders, R"(,(\d+\.5))", ",5$1"), "price", "salary_at_hire"));
  EXPECT_EQ(salaries.columns[4].kind, ms::ColumnKind::number);
}

TEST_F(Table, OneDateOrdersNothingAndALopsidedTestSetIsWarnedOf) {
  std::string text = "snapshot,a,returned\n";
  for (int row = 0; row < 400; ++row)
    text += "2024-01-31," + std::to_string(row % 7) + (row < 300 ? ",0\n" : ",1\n");
  const auto prepared = prepare(text);
  EXPECT_EQ(prepared.split, "random rows");
  EXPECT_THAT(prepared.warnings, testing::IsEmpty());
  EXPECT_THAT(prepare(text, {.split = ms::TestSplit::last}).warnings,
              ElementsAre(HasSubstr("100% of the test rows")));
}

TEST_F(Table, NewRowsAreReadAsTheTrainingRowsWere) {
  prepare("a,b,returned\n\"1,25\",x,yes\n\"2,5\",x,no\n\"900,5\",y,no\n",
          {.positive = "yes", .test_rows = 0});
  EXPECT_EQ(encoded("a,b\n\"1,250\",x\n").at(0).deep, encoded("a,b\n1.25,x\n").at(0).deep);
  EXPECT_THAT(error_of([&] { encoded("a,b\n1.250,x\n"); }), HasSubstr("could be 1.25 or 1250"));

  const auto samples = encoded("a,b\n1,x\n,\n\nNA,NA\n,\n");
  ASSERT_EQ(samples.size(), 3);
  EXPECT_EQ(samples[1].deep, samples[2].deep);

  const auto encoder = ms::TableEncoder::load(folder / "out/data.encoders.txt");
  EXPECT_THAT(error_of([&] { encoder.samples(folder.write("c.csv", "a,b,returned\n1,x,1\n")); }),
              HasSubstr("the one that counts as 1 is 'yes'"));
}

TEST_F(Table, ARowWithATimeIsNotTakenForAPreparedLine) {
  for (const char* row : {"1\t2024-01-31 10:00\t5\n", "2024-01-31 10:00\t5\t1\n"})
    EXPECT_TRUE(ms::detail::starts_like_a_table(folder.write("a.tsv", row))) << row;
  EXPECT_FALSE(ms::detail::starts_like_a_table(folder.write("a.txt", "1 2\t10:-0.5\t1\n")));
}

TEST_F(Table, ATimeIsTheSameInEveryStyle) {
  prepare(orders);
  const auto at = [&](const std::string& time) {
    return encoded("placed,shop_code,city,price\n" + time + ",1002,Oslo,5\n").at(0).deep;
  };
  for (const char* time :
       {"2024-03-13T18:10:00", "1710353400", "1710353400000", "1710353400000000000", "45364.7569",
        "\"Wed, 13 Mar 2024 18:10:00 GMT\"", "2024-03-13T23:40:00+05:30", "\"March 13, 2024 6:10 pm\""})
    EXPECT_EQ(at(time), at("2024-03-13 18:10")) << time;
  EXPECT_NE(at("2024-03-13 12:10"), at("2024-03-13 18:10"));
  EXPECT_NE(at("2024-03-14 18:10"), at("2024-03-13 18:10"));
}

TEST_F(Table, WhatIsFaultyOrOpenIsNamedAndNothingIsWritten) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"", "a.csv: the file is empty"},
           {"a,returned\n", "a.csv: the table has no rows"},
           {"a,b\n1,2\n", "a.csv:1: the header has no column 'returned'"},
           {"a,a,returned\n1,2,0\n", "a.csv:1: the header has two columns 'a'"},
           {"a,returned\n1,0\n1,1\n", "no column has values to learn from"},
           {"a;returned\n1,234;0\n", "a.csv:2: read_table: column 'a': '1,234' could be 1234 or 1.234"},
           {"a\treturned\n12\t1\n1.234\t0\n",
            "a.csv:3: read_table: column 'a': '1.234' could be 1.234 or 1234"},
           {"a,returned\n01/01/2024,0\n01/02/2024,1\n",
            "a.csv:3: column 'a': '01/02/2024' could have the day or the month first"},
           {orders + "7,2024-03-01,1002,Oslo,1,5,0\n", "a.csv:102: read_table: field 7: it has no name"},
           {orders + "7,2024-03-01,1002\n", "a.csv:102: read_table: column 'city': it is missing"},
           {orders + "7,2024-03-01,1002,\"Oslo,1,0\n\n", "a.csv:102: table: a quote is never closed"},
           {orders + "7,2024-02-30,1002,Oslo,1,0\n", "column 'placed': '2024-02-30' is not a date"},
           {orders + "700,2024-03-01,1002,Oslo,about 5,0\n",
            "a.csv:102: encode_table: column 'price': 'about 5' is not a number"},
           {orders + "7,2024-03-01,1002,Oslo,1,-1\n", "column 'returned': '-1' is not 0 or 1"},
           {orders + "7,2024-03-01,1002,Oslo,1,\n", "column 'returned': the label is missing"},
           {orders + "7,2024-03-01,1002,M\xE1laga,1,0\n", "column 'city': it is not UTF-8"},
           {orders + "Total,,,,500000,1\n", "a.csv:102: table: the last row holds totals"},
       }) {
    EXPECT_THAT(error_of([&] { prepare(text); }), HasSubstr(message));
    EXPECT_FALSE(std::filesystem::exists(folder / "out/train.txt"));
  }
  EXPECT_THAT(prepare("a;returned\n1,234;0\n2,5;1\n").columns[0].note, StartsWith("from 1.234 to 2.5"));
  EXPECT_EQ(prepare("a,b,returned\n01/02/2024,1.5,0\n02/01/2024,1.5,1\n01/01/2024,2.5,0\n",
                    {.format = {.date_order = ms::DateOrder::month_first}, .test_rows = 1})
                .test_rows,
            1);
  EXPECT_THAT(folder.read("out/test.txt"), testing::EndsWith("\t1\n"));
}

TEST_F(Table, BadRowsAreSkippedAndReportedOnce) {
  std::vector<std::uint64_t> lines;
  const auto prepared = prepare(orders + "7,x\n700,2024-03-01,1002,Oslo,about 5,0\n", {},
                                {.on_error = ms::OnError::skip,
                                 .on_skip = [&](const ms::Error& error) { lines.push_back(error.line()); }});
  EXPECT_THAT(lines, ElementsAre(102, 103));
  EXPECT_EQ(prepared.skipped_rows, 2);
  EXPECT_EQ(prepared.train_rows + prepared.test_rows, 100);
}

TEST_F(Table, TheLatestRowsAreTestedOnAndTeachTheEncoderNothing) {
  const char* const late = R"((2024-03-2[1-5][^,]*),.*)";
  EXPECT_EQ(prepare(with(orders, late, "$1,1002,Oslo,1,1")).test_rows, 20);
  EXPECT_THAT(folder.read("out/test.txt"), testing::Not(HasSubstr("\t0\n")));
  const std::string encoder = folder.read("out/data.encoders.txt");
  const std::string train = folder.read("out/train.txt");
  prepare(with(orders, late, "$1,9,Rome,1e9,0"));
  EXPECT_THAT(folder.read("out/test.txt"), testing::Not(HasSubstr("\t1\n")));
  EXPECT_EQ(folder.read("out/data.encoders.txt"), encoder);
  EXPECT_EQ(folder.read("out/train.txt"), train);

  EXPECT_NE(sets_of(orders, {.split = ms::TestSplit::random}),
            sets_of(orders, {.split = ms::TestSplit::random, .seed = 1}));
  const auto few = prepare(orders, {.test_rows = 7, .train_rows = 30});
  EXPECT_EQ(std::pair(few.test_rows, few.train_rows), (std::pair<std::int64_t, std::int64_t>(7, 30)));
}

TEST_F(Table, ADateOfBirthDoesNotOrderTheRows) {
  const auto prepared = prepare(with(orders, "placed", "date_of_birth"));
  EXPECT_THAT(prepared.columns.at(1).note, testing::EndsWith("how late it is"));
}

TEST_F(Table, RareValuesShareAnIndexAndUnseenOnesAreCounted) {
  std::string text = "kind,size,returned\nrare,1.5,0\nscarce,2.5,0\n";
  for (int row = 0; row < 12; ++row) text += row % 2 == 0 ? "common,3.5,1\n" : ",,0\n";
  prepare(text, {.test_rows = 0, .min_count = 3});
  const auto unseen = std::make_shared<ms::UnseenValues>();
  const auto samples =
      encoded("extra,Size,Kind\nx,2,rare\nx,9,scarce\nx,9,new\nx,,common\nx,3,\n", {.unseen = unseen});
  EXPECT_EQ(samples[0].deep[0], samples[1].deep[0]);
  EXPECT_EQ(samples[0].deep[0], samples[2].deep[0]);
  EXPECT_EQ((std::set{samples[2].deep[0], samples[3].deep[0], samples[4].deep[0]}).size(), 3);
  EXPECT_NE(samples[3].deep[1], samples[4].deep[1]);
  const auto columns = unseen->columns();
  ASSERT_EQ(columns.size(), 2);
  EXPECT_EQ(std::tuple(columns[0].name, columns[0].share, columns[0].expected),
            std::tuple("kind", 0.2, 2.0 / 14));
  EXPECT_EQ(columns[1].share, 0.4);
  EXPECT_THAT(error_of([&] { encoded("kind,weight\nrare,1\n"); }),
              HasSubstr("b.csv:1: the header has no column 'size'"));
}

TEST_F(Table, ALargeOneIsSampledAndHashedAlikeOnAnyThreadsAndWhenReadRaw) {
  ms::Random random({5});
  std::string text = "user,size,returned\n";
  for (int row = 0; row < 20'000; ++row)
    text += "user" + std::to_string(row / 100) + ',' + std::to_string(random.uniform()) +
            (row % 3 == 0 ? ",1\n" : ",0\n");
  const ms::TableOptions options{
      .crosses = {{"user", "size"}}, .test_rows = 0, .encoder_rows = 4000, .max_categories = 50};
  const auto prepared = prepare(text, options, {.threads = 1});
  EXPECT_EQ(prepared.columns[0].note, "200 values, of which 150 are hashed to 1024 indices");
  const std::string on_one = sets();
  prepare(text, options, {.threads = 4, .chunk_size = 1});
  EXPECT_TRUE(sets() == on_one);

  const auto lines = collect(ms::ctr_lines(folder / "out/train.txt", prepared.dimensions));
  const auto raw = encoded(text);
  ASSERT_EQ(lines.size(), raw.size());
  std::string plainly_written;
  for (const ms::CtrSample& line : lines) plainly_written += ms::detail::to_line(line) + '\n';
  EXPECT_TRUE(folder.read("out/train.txt") == plainly_written);
  std::map<std::int32_t, int> by_range;
  std::set<std::int32_t> wide_users;
  for (std::size_t row = 0; row < raw.size(); ++row) {
    ASSERT_TRUE(lines[row].deep == raw[row].deep && lines[row].wide == raw[row].wide &&
                lines[row].values == raw[row].values);
    ++by_range[raw[row].deep[0]];
    wide_users.insert(raw[row].wide[2]);
  }
  EXPECT_GT(wide_users.size(), 180);
  EXPECT_EQ(by_range.size(), options.buckets);
  for (const auto& [range, rows] : by_range) EXPECT_NEAR(rows * options.buckets, 20'000, 3000);
}

// Stored encoders hold these values, and their models these indices.
TEST_F(Table, AStoredEncoderKeepsItsMeaning) {
  const std::string stored = R"({"format":"table encoder 1","header":[],"label":"returned","positive":"",
    "columns":[{"name":"a"},{"name":"b"}],"features":[
    {"input":0,"sources":[0],"seen":[9222061310945044965],"indexed":1,"hashed":8,
     "edges":[],"least":0.0,"most":0.0,"expected_unseen":0.5},
    {"input":1,"sources":[1],"seen":[9221120237041090560],"indexed":0,"hashed":0,
     "edges":[2.5],"least":1.5,"most":3.5,"expected_unseen":0.75},
    {"input":4,"sources":[0,1],"seen":[9221467357926382629],"indexed":1,"hashed":16,
     "edges":[],"least":0.0,"most":0.0,"expected_unseen":1.0}]})";
  const std::string table = folder.write("a.csv", "a,b,returned\nx,1.5,0\nx,2.5,1\ny,3.5,1\ny,,0\n");
  std::vector<std::string> lines;
  for (const ms::CtrSample& sample : collect(ms::TableEncoder::parse(stored, "e").samples(table)))
    lines.push_back(ms::detail::to_line(sample));
  EXPECT_THAT(lines, ElementsAre("0 3\t4:1 11:1 13:-1 28:1\t0", "0 4\t4:1 12:1 13:1 25:1\t1",
                                 "1 4\t1:1 12:1 13:1 21:1\t1", "1 2\t1:1 10:1 15:1\t0"));
  EXPECT_THAT(error_of([&] { ms::TableEncoder::parse(stored.substr(0, 99), "e"); }), HasSubstr("damaged"));
  EXPECT_THAT(error_of([&] { ms::TableEncoder::parse(with(stored, R"(\[0,1\])", "[0,2]"), "e"); }),
              HasSubstr("damaged"));
}

TEST_F(Table, CriteosRowsNeedNoHeaderAndNoLabel) {
  std::string labelled;
  for (int row = 0; row < 10; ++row)
    labelled += std::to_string(row / 8) + '\t' + std::to_string(row % 3) + std::string(13, '\t') +
                (row % 2 == 0 ? "68fd1e64" : "12e45678") + std::string(25, '\t') + '\n';
  EXPECT_EQ(prepare(labelled, ms::criteo_options()).test_rows, 2);
  EXPECT_THAT(folder.read("out/train.txt"), testing::Not(HasSubstr("\t1\n")));
  const std::string clean = sets();
  EXPECT_EQ(sets_of("Clicks of Monday\n\n" + with(labelled, "\n", "\t\n"), ms::criteo_options()), clean);
  EXPECT_EQ(encoded(with(labelled, "(^|\n)[01]\t", "$1")).at(3).deep, encoded(labelled).at(3).deep);
}

TEST_F(Table, ParquetGivesWhatItsCsvDoes) {
  if (std::string_view(ARROW_DIR).empty()) GTEST_SKIP() << "it was built without Arrow";
  const std::string clean = sets_of(with(orders, R"(,(1\d{3}\.5))", ",-$1"));
  folder.write("write.py", R"(
import pyarrow as pa, pyarrow.csv, pyarrow.parquet
types = {"id": pa.uint64(), "placed": pa.timestamp("ns"), "price": pa.decimal128(9, 2), "returned": pa.bool_(),
         "shop_code": pa.float32(), "city": pa.dictionary(pa.int32(), pa.string())}
table = pa.csv.read_csv("a.csv", convert_options=pa.csv.ConvertOptions(column_types=types, strings_can_be_null=True))
table = table.append_column("tags", [[[1]] * 100]).append_column("note", [['a,"b"\n'] * 100])
pa.parquet.write_table(table, "a.parquet", row_group_size=30)
)");
  ASSERT_EQ(run_shell("cd " + folder.path() + " && PYTHONPATH='" ARROW_DIR "/..' python3 write.py"), 0);
  EXPECT_EQ(
      ms::prepare_table(folder / "a.parquet", folder / "out", {.label = "returned"}).columns.back().note,
      "it holds lists or bytes");
  EXPECT_EQ(sets(), clean);
  EXPECT_EQ(
      collect(ms::TableEncoder::load(folder / "out/data.encoders.txt").samples(folder / "a.parquet")).size(),
      100);
}

}  // namespace
