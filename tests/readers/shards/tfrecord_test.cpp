#include <bit>

#include "millstream/readers.hpp"
#include "support/shards.hpp"

namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;

std::string raw_float(float value) { return raw_number(std::bit_cast<std::uint32_t>(value), 4); }

ms::Record parsed_example(const std::string& example, const ms::TfRecordOptions& options = {}) {
  const Folder folder;
  return collect(ms::tfrecord({folder.write("a", framed_record(example))}, options)).at(0);
}

std::vector<std::string> raw_records(const std::string& path, const ms::OpenOptions& options = {}) {
  const auto text = [](const ms::Record& record) {
    return std::string(record.get<ms::SharedBytes>("bytes").view());
  };
  return collect(ms::tfrecord({path}, {.parse = false}) | ms::map(text), options);
}

TEST(TfRecord, GivesEachKindOfFeatureInTheOrderOfTheNames) {
  const ms::Record record = parsed_example(
      integer_feature("one", {-5}) + integer_feature("many", {1, INT64_MIN}) + integer_feature("empty", {}) +
      example_feature("float", 2, proto_part(1, raw_float(1.5F))) + bytes_feature("bytes", {"a\0\xff", 3}) +
      example_feature("words", 1, proto_part(1, "to") + proto_part(1, "")) +
      proto_part(1, proto_part(1, proto_part(1, "kindless"))));
  std::vector<std::string_view> names;
  for (const auto& field : record) names.push_back(field.name());
  EXPECT_THAT(names, ElementsAre("bytes", "empty", "float", "kindless", "many", "one", "words"));
  EXPECT_EQ(record.get<std::int64_t>("one"), -5);
  EXPECT_THAT(record.get<std::vector<std::int64_t>>("many"), ElementsAre(1, INT64_MIN));
  EXPECT_THAT(record.get<std::vector<std::int64_t>>("empty"), ElementsAre());
  EXPECT_EQ(record.get<float>("float"), 1.5F);
  EXPECT_EQ(record.get<ms::SharedBytes>("bytes").view(), std::string_view("a\0\xff", 3));
  EXPECT_THAT(record.get<ms::BytesList>("words").values, ElementsAre("to", ""));
  EXPECT_TRUE(record["kindless"].is_null());
}

TEST(TfRecord, TakesUnpackedNumbersAndTheLastOfTwoFeaturesWithOneName) {
  const ms::Record record =
      parsed_example(example_feature("ints", 3, "\x08\x07" + proto_part(1, "\x01\x02") + "\x10\x09") +
                     example_feature("floats", 2, "\x0d" + raw_float(2) + "\x0d" + raw_float(3)) +
                     integer_feature("twice", {1}) + bytes_feature("twice", "last"));
  EXPECT_THAT(record.get<std::vector<std::int64_t>>("ints"), ElementsAre(7, 1, 2));
  EXPECT_THAT(record.get<std::vector<float>>("floats"), ElementsAre(2, 3));
  EXPECT_EQ(record.get<ms::SharedBytes>("twice").view(), "last");
}

TEST(TfRecord, KeepsTheChosenFeaturesAndBatchesListsOfAnyLength) {
  const Folder folder;
  std::string file;
  for (const std::vector<std::int64_t>& ids : {std::vector<std::int64_t>{4}, {5, 6}, {}})
    file += framed_record(integer_feature("ids", ids).append(bytes_feature("note", "x")));
  const std::string path = folder.write("a.tfrecord", file);
  const auto batches = collect(ms::tfrecord({path}, {.features = {"ids"}, .lists = {"ids"}}) | ms::batch(3));
  EXPECT_EQ(batches.at(0).columns().size(), 1);
  EXPECT_THAT(to_vector(batches.at(0)["ids"].values<std::int64_t>()), ElementsAre(4, 5, 6));
  EXPECT_THAT(error_of(ms::tfrecord({path}, {.features = {"id"}})),
              EndsWith("a.tfrecord:1: parse_example: the example has no feature 'id', only: ids, note"));
}

TEST(TfRecord, RefusesOtherMessages) {
  const std::string example = integer_feature("a", {1});
  for (const std::string& data :
       {std::string("plain text"), example + proto_part(2, "lists"), example.substr(0, example.size() - 1),
        example_feature("a", 2, "\x0a\x01x")})
    EXPECT_THAT(error_of([&] { parsed_example(data); }), EndsWith("the record is not a tf.train.Example"));
  std::string crowded;
  for (int n = 0; n <= 10'000; ++n) crowded += integer_feature(std::to_string(n), {});
  EXPECT_THAT(error_of([&] { parsed_example(crowded); }), EndsWith("over the limit of 10,000 features"));
}

TEST(TfRecord, ReadsGzipAndPlainFilesThatStartLikeIt) {
  const Folder folder;
  for (const std::size_t size : {0x8b1f, 0x9c78, 0}) {
    const std::string data(size, 'x');
    const std::string path = folder.write("a", framed_record(data) + framed_record("b"));
    EXPECT_THAT(raw_records(path), ElementsAre(data, "b"));
    EXPECT_TRUE(ms::index_shards({path}, folder / "index").at(0).seeks);
    ASSERT_EQ(run_shell("gzip -f " + path), 0);
    EXPECT_THAT(raw_records(path + ".gz"), ElementsAre(data, "b"));
  }
  EXPECT_THAT(raw_records(folder.write("empty", "")), ElementsAre());
}

TEST(TfRecord, SkipsDamagedDataButNotADamagedLength) {
  const Folder folder;
  const std::string whole = framed_record("one") + framed_record("two") + framed_record("six");
  const ms::OpenOptions skipping{.on_error = ms::OnError::skip, .on_skip = [](const ms::Error&) {}};
  for (std::size_t at = 19; at < 38; ++at) {
    std::string damaged = whole;
    damaged[at] ^= 4;
    const std::string path = folder.write("a", damaged);
    if (at < 31) {
      EXPECT_THAT(error_of([&] { raw_records(path, skipping); }),
                  HasSubstr("a:2: tfrecord: the record's length is damaged"));
    } else {
      EXPECT_THAT(error_of([&] { raw_records(path); }), HasSubstr("a:2: tfrecord: the record is damaged"));
      EXPECT_THAT(raw_records(path, skipping), ElementsAre("one", "six"));
    }
    if (at == 19) continue;
    EXPECT_THAT(error_of([&] { raw_records(folder.write("a", whole.substr(0, at)), skipping); }),
                EndsWith("a:2: tfrecord: the file ends inside the record"));
  }
  EXPECT_THAT(error_of([&] { raw_records(folder.write("a", "this is a text file")); }),
              EndsWith("a: tfrecord: not a TFRecord file, plain or gzip"));
  const std::string huge = raw_number(1ULL << 40U, 8);
  EXPECT_THAT(error_of([&] { raw_records(folder.write("a", huge + tfrecord_checksum(huge))); }),
              EndsWith("over the limit of 1 GiB"));
}

}  // namespace
