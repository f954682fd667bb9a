#include <filesystem>
#include <map>

#include "millstream/readers.hpp"
#include "support/counting_storage.hpp"
#include "support/shards.hpp"

namespace {

using testing::EndsWith;
using testing::HasSubstr;

enum class Packing : std::uint8_t { tar, tfrecord };

/// Shards of unequal length, whose samples have unequal sizes and are labelled by their numbers.
class Seeking : public testing::TestWithParam<Packing> {
 public:
  static std::string shard_of(std::int64_t first, std::int64_t end, std::size_t size, char filler = 'x') {
    TarMembers members;
    std::string records;
    for (std::int64_t n = first; n < end; ++n) {
      const std::string data(size / 2 + ms::Random({static_cast<std::uint64_t>(n)}).below(size), filler);
      if (GetParam() == Packing::tfrecord) {
        records += framed_record(integer_feature("label", {n}).append(bytes_feature("bin", data)));
      } else {
        members.emplace_back(std::to_string(n) + ".bin", data);
        members.emplace_back(std::to_string(n) + ".cls", std::to_string(n));
      }
    }
    return GetParam() == Packing::tar ? ustar_of(members) : records;
  }

  void write_shards(int shards, std::int64_t usual_samples, std::size_t size) {
    ms::Random random({7});
    samples = 0;
    bytes = 0;
    for (int shard = 0; shard < shards; ++shard) {
      const std::int64_t first = samples;
      samples += usual_samples / 2 + static_cast<std::int64_t>(random.below(usual_samples));
      bytes += std::filesystem::file_size(
          folder.write("data/part-" + std::to_string(100 + shard), shard_of(first, samples, size)));
    }
  }

  ms::Reader<ms::Record> records(const std::string& index = "") const {
    return GetParam() == Packing::tar ? ms::webdataset({pattern}, {.index = index})
                                      : ms::tfrecord({pattern}, {.index = index});
  }

  ms::Reader<ms::Batch> batches(std::size_t shuffle, std::size_t size) const {
    return records() | ms::shuffle(shuffle) | ms::batch(size);
  }

  /// The labels that all ranks get, in the order of the global batches.
  static std::vector<std::int64_t> labels_of(const ms::Reader<ms::Batch>& reader, int ranks = 1,
                                             const std::optional<ms::Position>& from = {}) {
    std::map<std::pair<std::size_t, std::size_t>, std::int64_t> by_place;
    for (int rank = 0; rank < ranks; ++rank) {
      std::size_t number = 0;
      for (const ms::Batch& batch :
           reader.open({.from = from, .share = {rank, ranks}, .on_warning = [](const std::string&) {}})) {
        for (std::size_t row = 0; row < batch.size(); ++row)
          by_place[{number, row * ranks + rank}] = batch["label"].row<std::int64_t>(row).front();
        ++number;
      }
    }
    std::vector<std::int64_t> labels;
    labels.reserve(by_place.size());
    for (const auto& entry : by_place) labels.push_back(entry.second);
    return labels;
  }

  double share_fetched(std::uint64_t fetched) const {
    return static_cast<double>(fetched) / static_cast<double>(bytes);
  }
  void index() const { ms::index_shards({folder / "data/*"}); }

  Folder folder;
  std::string pattern = "counted://" + folder / "data/part-*";
  std::shared_ptr<CountingStorage> storage = CountingStorage::install();
  std::int64_t samples = 0;
  std::uint64_t bytes = 0;
};

INSTANTIATE_TEST_SUITE_P(Formats, Seeking, testing::Values(Packing::tar, Packing::tfrecord),
                         [](const auto& test) { return test.param == Packing::tar ? "Tar" : "TfRecord"; });

TEST_P(Seeking, ChangesNoBatchNorDoesCompression) {
  write_shards(5, 40, 600);
  const std::vector expected = labels_of(batches(50, 10));
  ASSERT_EQ(std::ssize(expected), samples);
  const std::vector rest(expected.begin() + 130, expected.end());
  for (const bool compressed : {false, true}) {
    if (compressed) {
      ASSERT_EQ(run_shell("cd " + folder / "data" + " && rm *.msidx && gzip part-10[0-3]"), 0);
    }
    const ms::Position position = position_after_items(batches(50, 10), 13);
    EXPECT_EQ(labels_of(batches(50, 10), 2, position), rest);
    index();
    for (const int ranks : {1, 3, 4}) {
      EXPECT_EQ(labels_of(batches(50, 10), ranks), expected);
      EXPECT_EQ(labels_of(batches(50, 10), ranks, position), rest);
    }
  }
}

TEST_P(Seeking, LetsFourRanksFetchTheDataOnce) {
  for (const int shards : {1, 3, 21}) {
    write_shards(shards, 2000 / shards, 4000);
    index();
    storage->bytes = storage->reads = 0;
    EXPECT_EQ(std::ssize(labels_of(batches(500, 64), 4)), samples);
    RecordProperty("fetched_of_" + std::to_string(shards), std::to_string(share_fetched(storage->bytes)));
    EXPECT_LE(storage->bytes, bytes * 5 / 4) << shards;
    EXPECT_LT(storage->reads, samples / 3) << "neighbouring samples share a request";
  }
}

TEST_P(Seeking, LetsAnyNumberOfRanksFetchLargeSamplesOnce) {
  write_shards(4, 50, 30'000);
  index();
  for (const std::size_t shuffle : {1, 100}) {
    storage->bytes = 0;
    labels_of(batches(shuffle, 20), 3);
    EXPECT_LE(storage->bytes, bytes * 21 / 20);
  }
}

TEST_P(Seeking, FetchesLittleBeforeTheFirstBatchOfAResumedRun) {
  write_shards(8, 400, 6000);
  index();
  // The consumer's thread may be slow to look, so the count is taken when the batch is made.
  std::atomic<std::uint64_t> fetched = 0;
  const auto note = [&](ms::Batch&& batch) {
    std::uint64_t none = 0;
    fetched.compare_exchange_strong(none, storage->bytes);
    return std::move(batch);
  };
  const auto noted = batches(1000, 16) | ms::map(note);
  const ms::Position position = position_after_items(noted, samples * 9 / 10 / 16);
  const auto resumed = batches(1000, 16) | ms::map(note);  // It has yet to read the indexes.
  storage->latency = std::chrono::milliseconds(50);
  storage->bytes = 0;
  fetched = 0;
  EXPECT_EQ(labels_of(resumed, 1, position).size(), samples - position.samples);
  RecordProperty("fetched", std::to_string(share_fetched(fetched)));
  EXPECT_LT(fetched, bytes / 20);
}

TEST_P(Seeking, HoldsOnlyTheOrderOfAWholeShuffle) {
  write_shards(4, 200, 20'000);
  const auto count = [&] { return collect(records() | ms::shuffle(), {.memory = 4U << 20U}).size(); };
  EXPECT_THAT(error_of(count), HasSubstr("it holds its whole input"));
  index();
  EXPECT_EQ(count(), samples);
}

TEST_P(Seeking, StopsWhileTheStorageStallsAndSkipsNoFaultOfIt) {
  write_shards(20, 40, 4000);
  for (const bool indexed : {false, true}) {
    if (indexed) index();
    const auto reader = batches(100, 8);
    labels_of(reader);
    storage->stalled = true;
    const auto give_up = [] { throw ms::Error("enough"); };
    EXPECT_EQ(error_of([&] { collect(reader, {.on_wait = give_up}); }), "enough");
    storage->stalled = false;
    storage->broken = true;
    EXPECT_THAT(error_of([&] { collect(reader, {.on_error = ms::OnError::skip}); }), EndsWith("no answer"));
    storage->broken = false;
  }
}

TEST_P(Seeking, NoticesAStaleIndex) {
  const std::string shard = folder.write("data/part-1", shard_of(0, 20, 900));
  index();
  for (const std::string& changed : {shard_of(0, 21, 900), shard_of(0, 20, 900, 'y'),
                                     std::string(std::filesystem::file_size(shard), '\0')}) {
    folder.write("data/part-1", changed);
    EXPECT_THAT(error_of([&] { collect(records(), {.on_error = ms::OnError::skip}); }),
                EndsWith("the shard has changed since its index was written"));
  }
  folder.write("data/part-1", shard_of(0, 21, 900));
  index();
  EXPECT_EQ(collect(records()).size(), 21);
}

TEST_P(Seeking, RefusesADamagedOrLaterIndex) {
  write_shards(1, 4, 100);
  index();
  const std::string whole = folder.read("data/part-100.msidx");
  const std::vector expected = labels_of(batches(1, 2));
  for (std::size_t at = 0; at < whole.size(); ++at) {
    folder.write("data/part-100.msidx", whole.substr(0, at));
    EXPECT_THAT(error_of(records()), HasSubstr("not a shard's index"));
    std::string damaged = whole;
    damaged[at] ^= 2;
    folder.write("data/part-100.msidx", damaged);
    // A changed offset may do no harm, as within a range that is read whole.
    const std::string error = error_of([&] { EXPECT_EQ(labels_of(batches(1, 2)), expected); });
    if (at < 32) {
      EXPECT_THAT(error, HasSubstr(at == 8 || at == 9 ? "a later version" : "not a shard's index"));
    }
  }
}

TEST_P(Seeking, KeepsTheIndexesOfRemoteShardsInAFolder) {
  write_shards(6, 60, 30'000);
  EXPECT_THAT(error_of([&] { ms::index_shards({pattern}); }), HasSubstr("beside a remote shard"));
  EXPECT_THAT(error_of(records(folder / "indexes")), EndsWith("there is no such index"));
  EXPECT_EQ(ms::index_shards({pattern}, folder / "indexes").size(), 6);
  storage->bytes = 0;
  EXPECT_EQ(collect(records(folder / "indexes") | ms::skip(samples - 2)).size(), 2);
  EXPECT_LT(storage->bytes, 120'000);

  const auto unindexed = records();
  storage->refuses_absent = true;
  EXPECT_EQ(std::ssize(collect(unindexed)), samples);
}

TEST_P(Seeking, ReplacesNoOtherFile) {
  write_shards(1, 4, 100);
  folder.write("other/part-100", folder.read("data/part-100"));
  EXPECT_THAT(error_of([&] { ms::index_shards({folder / "*/part-100"}, folder / "indexes"); }),
              HasSubstr("has the same name"));
  folder.write("data/part-100.msidx", "my notes");
  EXPECT_THAT(error_of([&] { index(); }), HasSubstr("is not replaced"));
  EXPECT_EQ(folder.read("data/part-100.msidx"), "my notes");
}

TEST(TarIndex, SeeksInEveryDialectAndInJoinedShards) {
  const Folder folder;
  for (int n = 10; n < 16; ++n) {
    folder.write("in/" + std::to_string(n) + std::string(n % 2 == 0 ? 0 : 150, 'a') + ".txt",
                 std::to_string(n));
    folder.write("in/" + std::to_string(n) + "/README", "stray");
  }
  const auto text = [](const ms::Record& sample) { return sample.get<std::string>("txt"); };
  for (const std::string flags : {"--format=gnu", "--format=pax -b 128", "--xz"}) {
    ASSERT_EQ(run_shell("cd " + folder.path() + " && rm -f *.msidx && tar --sort=name -cf a " + flags +
                        " in && cat a a >b"),
              0);
    const std::vector all = collect(ms::webdataset({folder / "b"}) | ms::map(text));
    ASSERT_EQ(all.size(), 12);
    EXPECT_EQ(ms::index_shards({folder / "b"}).at(0).seeks, flags != "--xz");
    for (int first = 0; first < 12; ++first) {
      EXPECT_EQ(collect(ms::webdataset({folder / "b*"}) | ms::map(text) | ms::skip(first)),
                std::vector(all.begin() + first, all.end()));
    }
  }
}

// A later release must read these bytes.
TEST(TarIndex, HasTheDocumentedBytes) {
  const Folder folder;
  ms::index_shards({folder.write("a.tar", ustar_of({{"1234.png", "56789"}}))});
  const std::string index = folder.read("a.tar.msidx");
  EXPECT_EQ(index.substr(0, 28),
            "MSINDEX\n" + raw_number(1, 2) + "\x01\x03" + raw_number(2048, 8) + raw_number(1, 8));
  // The CRC-32C of "123456789" is e3069283.
  EXPECT_EQ(index.substr(32), raw_number(0, 5) + raw_number(0x069283, 3) + raw_number(2048, 8));
}

}  // namespace
