#include "millstream/datasets/avazu.hpp"
#include "millstream/pipeline.hpp"
#include "support/support.hpp"

namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const std::string avazu_header =
    "id,click,hour,C1,banner_pos,site_id,site_category,app_id,app_category,device_id,device_type,device_conn_"
    "type\n";
const std::string avazu_rows =
    "41,0,14102100,1005,0,s0,c0,a0,k0,d0,1,2\n42,1,14102113,1002,0,s1,c0,a1,k0,d1,1,0\n";

std::vector<std::string> as_lines(const ms::Reader<ms::CtrSample>& samples) {
  return collect(samples | ms::map([](const ms::CtrSample& sample) { return ms::detail::to_line(sample); }));
}

TEST(CtrLines, BecomeCsrColumns) {
  const Folder folder;
  const std::string path = folder.write("a",
                                        "\xEF\xBB\xBF"
                                        "1  4 \t 9:0.5 2:-1e-1 \t 1\r\n\r\n \t\n\t3:+2\t0.0\t\n2\t\t1");
  const ms::Batch batch = collect(ms::ctr_lines(path, {5, 10}) | ms::batch(9)).at(0);
  EXPECT_THAT(to_vector(batch["dnn_input"].indices.values<std::int32_t>()), ElementsAre(1, 4, 2));
  EXPECT_THAT(to_vector(batch["dnn_input"].values<float>()), ElementsAre(1, 1, 1));
  EXPECT_THAT(to_vector(batch["dnn_input"].offsets.values<std::int32_t>()), ElementsAre(0, 2, 2, 3));
  EXPECT_THAT(to_vector(batch["lr_input"].indices.values<std::int32_t>()), ElementsAre(9, 2, 3));
  EXPECT_THAT(to_vector(batch["lr_input"].values<float>()), ElementsAre(0.5F, -0.1F, 2));
  EXPECT_THAT(to_vector(batch["click"].values<float>()), ElementsAre(1, 0, 1));
  EXPECT_EQ(batch.origins()[1].line, 4);
  EXPECT_THAT(as_lines(ms::ctr_lines(folder.write("b", "1\t2:1\t0.25"), {5, 10}, ms::Clicks::real)),
              ElementsAre("1\t2:1\t0.25"));
  EXPECT_THAT(as_lines(ms::ctr_lines(folder.write("b", "1\t2:1"), {5, 10}, ms::Clicks::ignored)),
              ElementsAre("1\t2:1\t0"));
}

TEST(CtrLines, OfAnyLengthReadAlikeWhetherPlainOrNot) {
  const Folder folder;
  const ms::CtrDimensions dimensions{100, INT32_MAX};
  ms::Random random({1});
  std::vector<std::string> lines;
  std::string plain;
  std::string spaced;
  for (int line = 0; line < 300; ++line) {
    std::string text = std::to_string(random.below(100));
    for (auto count = random.below(40); count > 0; --count)
      text.append(" ").append(std::to_string(random.below(100)));
    for (std::uint64_t item = 0, count = 1 + random.below(40); item < count; ++item) {
      text.append(item == 0 ? "\t" : " ")
          .append(std::to_string(random.below(INT32_MAX) >> (1 + random.below(30))));
      text.append(std::array{":1", ":1", ":0", ":-0.25", ":12"}.at(random.below(5)));
    }
    lines.push_back(text.append(random.below(2) == 0 ? "\t0" : "\t1"));
    plain.append(text).append("\n");
    spaced.append(" ").append(text).append(" \n");
  }
  EXPECT_EQ(as_lines(ms::ctr_lines(folder.write("plain", plain), dimensions)), lines);
  EXPECT_EQ(as_lines(ms::ctr_lines(folder.write("spaced", spaced), dimensions)), lines);
}

TEST(CtrLines, AreCachedByTheirText) {
  const Folder folder;
  const auto cached = ms::ctr_lines(folder.write("a", "1\t2:1\t0"), {5, 10}) | ms::cache();
  EXPECT_THAT(as_lines(cached), ElementsAre("1\t2:1\t0"));
  folder.write("a", "3\t4:1\t1");
  EXPECT_THAT(as_lines(cached), ElementsAre("3\t4:1\t1"));
}

TEST(CtrBatches, ReportABadLineBeforeALaterFailureOfTheFile) {
  const Folder folder;
  const std::string path = folder.write("a", "1\t1:1\t0\n9\t1:1\t0\n" + std::string(17U << 20U, '1'));
  const auto batches = ms::ctr_batches(ms::ctr_lines(path, {5, 10}));
  EXPECT_THAT(error_of(batches), HasSubstr("a:2: ctr_lines: field 1"));
  EXPECT_THAT(error_of([&] { collect(batches, {.on_error = ms::OnError::skip}); }), HasSubstr("a:3: "));
}

TEST(CtrBatches, AreThoseOfTheGenericStages) {
  const Folder folder;
  std::string text;
  for (int line = 0; line < 60; ++line) {
    for (int item = 0; item < line * 7 % 50; ++item) text.append(std::to_string(item)).append(" ");
    text.append("7\t").append(std::to_string(line)).append(line % 23 == 9 ? ":x\t1\n" : ":1\t0\n");
    if (line % 20 == 0) text.append(line == 40 ? "\xFF\n" : " \n");
  }
  const auto samples = ms::ctr_lines(folder.write("a", text), {50, 60});

  const auto outcome = [](const ms::Reader<ms::Batch>& batches, ms::OpenOptions options) {
    std::vector<std::string> seen;
    options.on_skip = [&](const ms::Error& error) { seen.emplace_back(error.what()); };
    const auto described = batches | ms::repeat(2) | ms::map([](const ms::Batch& batch, ms::Random& random) {
                             std::string description = std::to_string(digest(batch, random.bits()));
                             for (const ms::Origin origin : batch.origins()) description += to_string(origin);
                             return description;
                           });
    seen.push_back(error_of([&] {
      auto run = described.open(options);
      for (const std::string& batch : run) seen.push_back(batch + to_string(run.origin()));
      seen.push_back(std::to_string(run.position().samples));
    }));
    return seen;
  };
  for (const auto& [size, shuffle] :
       {std::pair<std::size_t, std::size_t>{1, 1}, {7, 5}, {2, SIZE_MAX}, {99, 61}}) {
    // The prefetch below keeps the other chain from taking its lines in blocks.
    const auto ready = ms::ctr_batches(samples, {size, shuffle});
    for (const ms::OpenOptions& options :
         {ms::OpenOptions{.seed = 1},
          {.seed = 2, .on_error = ms::OnError::skip},
          {.seed = 3, .share = {1, 3}, .on_error = ms::OnError::skip, .max_skipped = 1}}) {
      EXPECT_EQ(outcome(ready, options),
                outcome(samples | ms::prefetch() | ms::shuffle(shuffle) | ms::batch(size), options))
          << size << ' ' << options.seed;
    }
  }
}

TEST(CtrBatches, ResumeAndKeepToTheMemoryLimit) {
  const Folder folder;
  std::string text;
  for (int line = 0; line < 2000; ++line) text.append(std::to_string(line)).append("\t1:1\t0\n");
  const auto samples = ms::ctr_lines(folder.write("a", text), {2000, 2});
  const auto batches = ms::ctr_batches(samples, {300, 50});
  auto run = batches.open({.seed = 4});
  EXPECT_EQ(run.begin()->size(), 300);
  const auto rest = collect(batches, {.from = run.position()});
  ASSERT_EQ(rest.size(), 6);
  EXPECT_EQ(digest(rest[0]), digest(collect(batches, {.seed = 4}).at(1)));

  for (const ms::CtrBatchOptions& options : {ms::CtrBatchOptions{1000, 1}, {1, 1000}}) {
    EXPECT_THAT(error_of([&] { collect(ms::ctr_batches(samples, options), {.memory = 50'000}); }),
                HasSubstr("holding 1000 samples needs a memory limit"));
  }
}

TEST(ShortVector, IsCopiedAndMovedOnEitherSideOfItsRoom) {
  ms::detail::ShortVector<int, 2> grown;
  std::vector<int> expected;
  ms::detail::ShortVector<int, 2> assigned{7, 8, 9};
  for (int n = 0; n < 12; ++n) {
    auto copy = grown;
    const auto moved = std::move(copy);
    assigned = moved;
    EXPECT_EQ(std::vector(assigned.begin(), assigned.end()), expected);
    EXPECT_EQ(moved, grown);
    grown.push_back(n);
    expected.push_back(n);
    EXPECT_NE(moved, grown);
  }
}

TEST(CtrLines, ReportFileLineAndField) {
  const Folder folder;
  for (const auto& [line, message] : {
           std::pair{"5\t1:1\t0", "field 1 (deep): '5' is not an index from 0 to 4"},
           {"-1\t1:1\t0", "field 1 (deep): '-1'"},
           {"1\t10:1\t0", "field 2 (wide): '10' is not an index from 0 to 9"},
           {"1\t4294967297:1\t0", "field 2 (wide): '4294967297'"},
           {"1\t1\t0", "field 2 (wide): '1' is not index:value"},
           {"1\t1:nan\t0", "field 2 (wide): '1:nan'"},
           {"1\t1:1e39\t0", "field 2 (wide): '1:1e39'"},
           {"1 1:1 0", "field 2 (wide): it is missing"},
           {"1\t1:1", "field 3 (click): it is missing"},
           {"1\t1:1\t2", "field 3 (click): '2' is neither 0 nor 1"},
           {"1\t1:1\t0\t7", "field 4: '7' is one field too many"},
       }) {
    const std::string path = folder.write("a", std::string("1\t1:1\t0\n\n") + line);
    EXPECT_THAT(error_of(ms::ctr_lines(path, {5, 10})), HasSubstr(path + ":3: ctr_lines: " + message));
  }
}

TEST(CtrDimensions, AreReadLeniently) {
  const Folder folder;
  const auto load = [&](const char* text) { return ms::CtrDimensions::load(folder.write("meta", text)); };
  EXPECT_EQ(load("lr_input_dim:7 \r\n\r\n dnn_input_dim : 3"), (ms::CtrDimensions{3, 7}));
  EXPECT_THAT(error_of([&] { load("dnn_input_dim: 3\n"); }), HasSubstr("meta: 'lr_input_dim' is missing"));
  EXPECT_THAT(error_of([&] { load("dnn_input_dim: 3\nlr_input_dim: 0"); }), HasSubstr("meta:2: expected"));
}

TEST(Avazu, EncodesAsPublished) {
  const Folder folder;
  const std::string csv = folder.write("a.csv", avazu_header + avazu_rows);
  const auto encoder = ms::AvazuEncoder::build(csv, {.as_published = true});
  EXPECT_EQ(encoder.dimensions().text(), "dnn_input_dim: 39\nlr_input_dim: 10040001\n");
  const auto expected = ElementsAre("1 4 6 8 10 12 14\t79:1 12843:1 22017:1 35486:1 6708801:1\t0",
                                    "2 4 6 8 10 13 27\t76:1 12842:1 22016:1 35487:1 4709209:1\t1");
  EXPECT_THAT(as_lines(encoder.samples(csv)), expected);
  EXPECT_THAT(as_lines(ms::AvazuEncoder::parse(encoder.text(), "text").samples(csv)), expected);

  folder.write("a.csv",
               "\xEF\xBB\xBF\"click\";ID;Hour;c1;note;banner_pos;site_id;site_category;app_id;app_category;"
               "device_id;device_type;device_conn_type\r\n"
               "0;41;14102100;1005;\"a;\"\"b\"\"\";0;\"s0\";c0;a0;k0;d0;1;2\r\n\r\n;;;;;;;;;;;;\r\n"
               "1; 42 ;14102113;1002;;0;s1;c0;a1;k0;d1;1;\"0\"");
  EXPECT_THAT(as_lines(encoder.samples(csv)), expected);
}

TEST(Avazu, ByDefaultIgnoresIdAndKeepsTheCrossApart) {
  const Folder folder;
  const std::string csv = folder.write("a.csv", avazu_header +
                                                    "1,0,14102100,unk,0,ab,c,a,k,c,1,2\n2,0,14102100,unk,0,"
                                                    "ab,c,a,k,c,1,2\n3,0,14102100,new,0,b,c,a,k,ca,1,2\n");
  const auto samples = collect(ms::AvazuEncoder::build(csv, {.rows = 2}).samples(csv));
  EXPECT_EQ(samples[0].wide, samples[1].wide);
  EXPECT_NE(samples[0].wide[3], samples[2].wide[3]);
  EXPECT_EQ(samples[0].deep[0], 1);
  EXPECT_EQ(samples[2].deep[0], 0);
}

TEST(Avazu, TakesOtherSpellingsOfItsCategoriesAndHours) {
  const Folder folder;
  const std::string csv = folder.write("a.csv", avazu_header + avazu_rows);
  const auto encoder = ms::AvazuEncoder::build(csv);
  const std::string resaved = "sep=,\n" + avazu_header +
                              "41,0.0,14102100.0,1005.0,0.0,s0,c0,a0,k0,d0,1.0,2.0\n"
                              "42,True,14102113.0,1002.0,0.0,s1,c0,a1,k0,d1,1.0,0.0\n";
  EXPECT_EQ(as_lines(encoder.samples(folder.write("b.csv", resaved))), as_lines(encoder.samples(csv)));
}

TEST(Avazu, PreparesExactAndDisjointSets) {
  const Folder folder;
  const std::string csv = folder.write("a.csv", avazu_header + avazu_rows + avazu_rows + avazu_rows);
  const auto prepared = ms::prepare_avazu(csv, folder / "new/out", {.test_rows = 1, .train_rows = 3});
  const auto lines = as_lines(ms::AvazuEncoder::load(folder / "new/out/data.encoders.txt").samples(csv));
  EXPECT_EQ(folder.read("new/out/test.txt"), lines[0] + '\n');
  EXPECT_EQ(folder.read("new/out/infer.txt"), lines[0].substr(0, lines[0].size() - 2) + '\n');
  EXPECT_EQ(folder.read("new/out/train.txt"), lines[1] + '\n' + lines[2] + '\n' + lines[3] + '\n');
  EXPECT_EQ(ms::CtrDimensions::load(folder / "new/out/data.meta.txt"), prepared.dimensions);
  EXPECT_EQ(ms::prepare_avazu(csv, folder / "all", {.test_rows = 1}).train_rows, 5);
}

TEST(Avazu, ReportsFileLineAndFieldAndWritesNothing) {
  const Folder folder;
  for (const auto& [text, message] : {
           std::pair{avazu_header + avazu_rows + "1,0,14102124,1,0,s,c,a,k,d,1,2",
                     "a.csv:4: encode_table: column 'hour': '14102124' is not YYMMDDHH"},
           {avazu_header + avazu_rows + "1,x,14102100,1,0,s,c,a,k,d,1,2",
            "a.csv:4: encode_table: column 'click': 'x' is not 0 or 1"},
           {avazu_header + "1,0,14102100", "a.csv:2: read_table: column 'C1': it is missing"},
           {avazu_header + "1,\"0", "a.csv:2: table: a quote is never closed"},
           {avazu_header + "1,\"0\"1,2", "a.csv:2: read_table: field 2: text follows its closing quote"},
           {avazu_rows, "a.csv:1: the header has no column 'C1', "},
           {"C1," + avazu_header, "a.csv:1: the header has two columns 'C1'"},
           {avazu_header + avazu_rows, "a.csv: the test set takes all 2 rows"},
           {"", "a.csv: the file is empty"},
       }) {
    const std::string csv = folder.write("a.csv", text);
    EXPECT_THAT(error_of([&] { ms::prepare_avazu(csv, folder / "out"); }), HasSubstr(message));
    EXPECT_TRUE(!std::filesystem::exists(folder / "out") || std::filesystem::is_empty(folder / "out"));
  }
}

}  // namespace
