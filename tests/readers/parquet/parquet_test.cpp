// Through Arrow's C++ library. The Python tests cover the types, which both languages convert alike.

#include "millstream/readers/parquet.hpp"

#include <numeric>

#include "millstream/pipeline.hpp"
#include "millstream/readers/file.hpp"
#include "support/counting_storage.hpp"
#include "support/support.hpp"

namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Parquet : public testing::Test {
 protected:
  void SetUp() override {
    if (std::string_view(ARROW_DIR).empty()) GTEST_SKIP() << "it was built without Arrow";
    const std::string script = folder.write("write.py", R"(
import pyarrow as pa, pyarrow.parquet as pq
for part in range(2):
    ids = range(300 * part, 300 * part + 300)
    table = pa.table({
        "id": ids,
        "image": [{"bytes": bytes([n % 256]) * 3000, "path": f"{n}.jpg"} for n in ids],
        "text": [None if n == 1 else str(n) for n in ids],
        "tokens": pa.array([[n] * (n % 3) for n in ids], pa.list_(pa.uint16())),
    }, metadata={"huggingface": '{"info": {"features": {"id": {"names": ["a", "b"]}}}}'})
    pq.write_table(table, f"{part}.parquet", row_group_size=25 + part, compression="none")
)");
    ASSERT_EQ(run_shell("cd " + folder.path() + " && PYTHONPATH='" ARROW_DIR "/..' python3 " + script), 0);
  }

  static std::vector<std::int64_t> ids_in(const ms::Reader<ms::Batch>& batches,
                                          const ms::OpenOptions& options) {
    std::vector<std::int64_t> ids;
    for (const ms::Batch& batch : batches.open(options))
      std::ranges::copy(batch["id"].values<std::int64_t>(), std::back_inserter(ids));
    return ids;
  }

  Folder folder;
  std::string files = folder / "*.parquet";
};

TEST_F(Parquet, GivesRecordsWithTheirOrigins) {
  const std::vector<ms::Record> rows = collect(ms::parquet_rows({files}));
  ASSERT_EQ(rows.size(), 600);
  EXPECT_EQ(rows[353].get<std::int64_t>("id"), 353);
  EXPECT_EQ(rows[353].get<ms::FileBytes>("image"), ms::FileBytes("353.jpg", std::string(3000, 'a')));
  EXPECT_EQ(rows[353].get<std::string>("text"), "353");
  EXPECT_THAT(to_vector(rows[353].get<ms::Ragged>("tokens").values.values<std::uint16_t>()),
              ElementsAre(353, 353));
  EXPECT_TRUE(rows[1]["text"].is_null());
  auto run = (ms::parquet_rows({files}, {.columns = {"image.path"}}) | ms::skip(353)).open();
  EXPECT_EQ(run.begin()->get<std::string>("image.path"), "353.jpg");
  EXPECT_EQ(to_string(run.origin()), folder / "1.parquet:54");
  EXPECT_THAT(ms::parquet_class_names(files, "id"), ElementsAre("a", "b"));
}

TEST_F(Parquet, GivesTheSameBatchesFromAnyStorageOnAnyRanksAndAfterResuming) {
  CountingStorage::install();
  for (std::uint64_t trial = 0; trial < 10; ++trial) {
    ms::Random random({trial});
    const ms::ParquetOptions options{.fill_nulls = 0, .strands = random.below(7)};
    const auto batches = [&, size = 1 + random.below(90)](const std::string& pattern) {
      const auto rows = ms::parquet_rows({pattern}, options);
      return (trial % 4 == 0 ? rows : rows | ms::shuffle(size)) | ms::batch(12);
    };
    const std::vector<std::int64_t> all = ids_in(batches(files), {.seed = trial});
    std::vector<std::int64_t> each_once(600);
    std::iota(each_once.begin(), each_once.end(), 0);
    ASSERT_TRUE(std::ranges::is_permutation(all, each_once));

    auto run = batches(files).open({.seed = trial});
    const std::size_t done = 1 + random.below(49);
    for (auto batch = run.begin(); batch != run.end() && run.position().items < done;) ++batch;
    const int ranks = 1 + static_cast<int>(random.below(4));
    const ms::Share share{static_cast<int>(random.below(ranks)), ranks};
    std::vector<std::int64_t> expected;
    for (std::size_t place = 12 * done + share.rank; place < all.size(); place += ranks)
      expected.push_back(all[place]);
    EXPECT_EQ(ids_in(batches("counted://" + files), {.threads = 1 << random.below(3),
                                                     .chunk_size = random.below(20),
                                                     .from = run.position(),
                                                     .share = share}),
              expected);
  }
}

TEST_F(Parquet, NeverSkipsAFaultOfTheStorageAndStopsWhileItStalls) {
  const auto storage = CountingStorage::install();
  const auto rows = ms::parquet_rows({"counted://" + files});
  storage->broken = true;
  EXPECT_THAT(error_of([&] { collect(rows, {.on_error = ms::OnError::skip}); }),
              HasSubstr(".parquet: no answer"));
  storage->broken = false;
  storage->stalled = true;
  const auto give_up = [] { throw ms::Error("given up"); };
  EXPECT_EQ(error_of([&] { collect(rows, {.on_wait = give_up}); }), "given up");
}

TEST_F(Parquet, RefusesDamagedAndChangedFiles) {
  const auto rows = ms::parquet_rows({files});
  const ms::Position position = rows.open().position();
  std::string bytes = folder.read("0.parquet");
  folder.write("1.parquet", bytes);
  EXPECT_THAT(error_of(rows), HasSubstr("the file has changed since the reader was made"));
  EXPECT_THAT(error_of([&] { collect(ms::parquet_rows({files}), {.from = position}); }),
              HasSubstr("other data"));
  EXPECT_THAT(error_of([&] { ms::parquet_rows({folder.write("cut", bytes.substr(0, 999))}); }),
              HasSubstr("cut: the file ends before its footer"));
  bytes.replace(4, 20, 20, '\xff');
  EXPECT_THAT(error_of(ms::parquet_rows({folder.write("bad", bytes)})),
              HasSubstr("Arrow cannot read the file"));
}

}  // namespace
