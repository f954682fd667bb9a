#include <set>

#include "millstream/pipeline.hpp"
#include "support/support.hpp"

namespace {

using std::int32_t;
using testing::ElementsAre;

struct Record {
  std::vector<float> grid;
  std::string text;
  std::vector<std::vector<int32_t>> sentences;
  std::vector<int32_t> indices;
};

void columns(const Record& record, ms::Columns& out) {
  out.dense("grid", record.grid, {std::ssize(record.grid) / 2, 2});
  out.dense("length", static_cast<int32_t>(record.text.size()));
  out.ragged("text", record.text);
  out.nested("sentences", record.sentences);
  out.sparse("features", record.indices, std::vector<float>(record.indices.size(), 0.5F), 10);
}

ms::Reader<ms::Batch> batch_of(const std::vector<Record>& records) {
  return ms::items(records) | ms::batch(9);
}

TEST(Batch, HoldsEveryLayoutAndOutlivesItsRun) {
  const ms::Batch batch =
      collect(batch_of({{{1, 2, 3, 4}, "", {{7, 8}, {9}}, {9, 0}}, {{5, 6, 7, 8}, "abc", {{4, 5, 6}}, {3}}}))
          .at(0);
  ASSERT_EQ(batch.size(), 2);
  EXPECT_EQ(to_string(batch.origins()[1]), "items:2");

  const ms::Column& grid = batch["grid"];
  EXPECT_THAT(grid.shape(), ElementsAre(2, 2, 2));
  EXPECT_THAT(grid.strides(), ElementsAre(4, 2, 1));
  EXPECT_EQ(grid.device(), ms::Device::cpu());
  EXPECT_THAT(to_vector(grid.row<float>(1)), ElementsAre(5, 6, 7, 8));
  EXPECT_THAT(to_vector(batch["length"].values<int32_t>()), ElementsAre(0, 3));

  EXPECT_THAT(to_vector(batch["text"].offsets.values<int32_t>()), ElementsAre(0, 0, 3));
  EXPECT_THAT(to_vector(batch["text"].row<char>(1)), ElementsAre('a', 'b', 'c'));

  const ms::Column& sentences = batch["sentences"];
  EXPECT_THAT(to_vector(sentences.values<int32_t>()), ElementsAre(7, 8, 9, 4, 5, 6));
  EXPECT_THAT(to_vector(sentences.offsets.values<int32_t>()), ElementsAre(0, 3, 6));
  EXPECT_THAT(to_vector(sentences.inner_offsets.values<int32_t>()), ElementsAre(0, 2, 3, 6));

  const ms::Column& features = batch["features"];
  EXPECT_EQ(features.width, 10);
  EXPECT_THAT(to_vector(features.offsets.values<int32_t>()), ElementsAre(0, 2, 3));
  EXPECT_THAT(to_vector(features.indices.values<int32_t>()), ElementsAre(9, 0, 3));

  EXPECT_THROW(batch["nothing"], std::invalid_argument);
  EXPECT_THROW(grid.values<double>(), std::invalid_argument);
  EXPECT_THROW(grid.row<float>(2), std::out_of_range);
}

TEST(Batch, BlamesTheSampleThatDoesNotFit) {
  EXPECT_EQ(error_of(batch_of({{{1, 2}}, {{1, 2}}, {{1, 2, 3, 4}}})),
            "items:3: batch: column 'grid' is [2, 2] here, but [1, 2] in the batch's first sample");
  EXPECT_EQ(error_of(batch_of({{{1, 2, 3}}})),
            "items:1: batch: column 'grid' has 3 values, which do not make [1, 2]");
  EXPECT_EQ(error_of(batch_of({{}, {.indices = {10}}})),
            "items:2: batch: column 'features' has the index 10, outside 0 to 9");
}

TEST(Batch, ReusesMemoryOnlyOnceItIsLetGo) {
  const auto batches = ms::range(4000) | ms::batch(4) | ms::prefetch();
  std::set<const void*> addresses;
  for (const ms::Batch& batch : batches.open({.threads = 2, .chunk_size = 1}))
    addresses.insert(batch["value"].data());
  EXPECT_LT(addresses.size(), 20);

  std::int64_t expected = 0;
  for (const ms::Batch& kept : collect(batches)) {
    for (const auto value : kept["value"].values<std::int64_t>()) ASSERT_EQ(value, expected++);
  }
  EXPECT_EQ(expected, 4000);
}

TEST(Batch, DigestSeesValuesAndTheirDivision) {
  const auto digest = [](const std::vector<std::vector<int32_t>>& rows) {
    return ms::digest(collect(ms::items(rows) | ms::batch(2)).at(0));
  };
  EXPECT_EQ(digest({{1, 2}, {3}}), digest({{1, 2}, {3}}));
  EXPECT_NE(digest({{1, 2}, {3}}), digest({{1, 2}, {4}}));
  EXPECT_NE(digest({{1, 2}, {3}}), digest({{1}, {2, 3}}));
}

}  // namespace
