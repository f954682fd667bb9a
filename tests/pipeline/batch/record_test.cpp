#include <atomic>

#include "millstream/pipeline.hpp"
#include "support/support.hpp"

namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// As another language's object is: only a handle, and what it costs.
struct ForeignObject {
  std::size_t bytes() const { return cost; }

  std::shared_ptr<int> handle;
  std::size_t cost = 0;
};

struct StoredPoint {
  float x = 0;
  float y = 0;
};

auto fields(StoredPoint& point) { return std::tie(point.x, point.y); }

void columns(const StoredPoint& point, ms::Columns& out, std::string_view name) {
  out.dense(name, std::array{point.x, point.y});
}

std::vector<std::string> field_names(const ms::Record& record) {
  std::vector<std::string> names;
  for (const auto& field : record) names.emplace_back(field.name());
  return names;
}

/// It has a field of every kind that a batch can hold.
ms::Record full_record(std::int64_t n) {
  const auto count = static_cast<std::size_t>(n % 4);
  return {{"number", n},
          {"odd", n % 2 == 1},
          {"half", ms::Float16(static_cast<float>(n))},
          {"text", std::string(count, 'a')},
          {"bytes", ms::SharedBytes(std::string(count, '\0'))},
          {"tensor", ms::Tensor::from(std::vector<double>(2, static_cast<double>(n)), {1, 2})},
          {"ragged", ms::Ragged{ms::Tensor::from(std::vector<std::uint16_t>(count, 7), {n % 4})}},
          {"list", std::vector<std::int32_t>(count, 5)},
          {"words", std::vector<std::string>(count, "ab")},
          {"a/name/that/is/too/long/to/lie/in/the/field", StoredPoint{1, static_cast<float>(n)}}};
}

template <class T>
std::uint64_t digest_in_batches(const ms::Reader<T>& samples, const ms::OpenOptions& options = {}) {
  std::uint64_t hash = 0;
  for (const ms::Batch& batch : (samples | ms::batch(3)).open(options)) hash = digest(batch, hash);
  return hash;
}

ms::Reader<ms::Batch> record_batch(std::vector<ms::Record> records) {
  return ms::items(std::move(records)) | ms::batch(9);
}

TEST(Records, KeepTheirFieldsInOrderAndSayWhatTheyLack) {
  ms::Record record{{"b", 1}, {"a", "text"}, {"none", {}}};
  record.set("b", 2.5);
  record.merge({{"c", true}, {"a", std::string_view("other")}});
  EXPECT_THAT(field_names(record), ElementsAre("b", "a", "none", "c"));
  EXPECT_EQ(record.get<double>("b"), 2.5);
  EXPECT_EQ(record.get<std::string>("a"), "other");
  EXPECT_TRUE(record["none"].is_null());
  EXPECT_EQ(record.find("z"), nullptr);

  const ms::Record copy = record;
  EXPECT_EQ(*record.take("a").get_if<std::string>(), "other");
  EXPECT_EQ(copy.get<std::string>("a"), "other");
  EXPECT_EQ(error_of([&] { record.get<int>("a"); }), "the record has no field 'a', only 'b', 'none', 'c'");
  EXPECT_EQ(error_of([&] { record.get<ms::Tensor>("b"); }), "field 'b' holds double, not Tensor");
  EXPECT_EQ(error_of([&] { record.get<std::string>("none"); }), "field 'none' holds null, not std::string");
}

TEST(Records, BorrowBuffersAndKeepTheirOwnerAlive) {
  auto block = std::make_shared<const std::string>(1000, 'x');
  const std::weak_ptr<const std::string> watch = block;
  const std::string_view part = std::string_view(*block).substr(10, 20);
  ms::Record record{{"part", ms::SharedBytes(part, block)}};
  block.reset();
  EXPECT_EQ(ms::Record(record).get<ms::SharedBytes>("part").view().begin(), part.begin());
  EXPECT_FALSE(watch.expired());
  record = {};
  EXPECT_TRUE(watch.expired());
}

TEST(Records, BatchIntoAColumnForEachField) {
  const ms::Batch batch = collect(record_batch({full_record(1), full_record(2)}) | ms::pad("ragged")).at(0);
  EXPECT_THAT(to_vector(batch["number"].values<std::int64_t>()), ElementsAre(1, 2));
  EXPECT_THAT(to_vector(batch["odd"].values<bool>()), ElementsAre(true, false));
  EXPECT_EQ(static_cast<float>(batch["half"].values<ms::Float16>()[1]), 2);
  EXPECT_THAT(to_vector(batch["text"].row<char>(1)), ElementsAre('a', 'a'));
  EXPECT_THAT(to_vector(batch["bytes"].offsets.values<std::int32_t>()), ElementsAre(0, 1, 3));
  EXPECT_THAT(batch["tensor"].shape(), ElementsAre(2, 1, 2));
  EXPECT_THAT(to_vector(batch["ragged"].values<std::uint16_t>()), ElementsAre(7, 0, 7, 7));
  EXPECT_THAT(to_vector(batch["list"].row<std::int32_t>(0)), ElementsAre(5));
  EXPECT_THAT(to_vector(batch["words"].inner_offsets.values<std::int32_t>()), ElementsAre(0, 2, 4, 6));
  EXPECT_THAT(to_vector(batch["a/name/that/is/too/long/to/lie/in/the/field"].values<float>()),
              ElementsAre(1, 1, 1, 2));
}

TEST(Records, BatchByNameWhateverTheOrderOfTheirFields) {
  const auto reorder = [](ms::Record&& record, ms::Random& random) {
    const auto names = field_names(record);
    for (int i = 0; i < 4 && record.get<std::int64_t>("number") % 3 != 0; ++i) {
      const std::string& name = names[random.below(names.size())];
      record.set(name, record.take(name));
    }
    return std::move(record);
  };
  const auto records = ms::indexed(60, full_record);
  EXPECT_EQ(digest_in_batches(records | ms::map(reorder)), digest_in_batches(records));
}

TEST(Records, ThatDisagreeAreNamedWithTheirField) {
  const auto error = [](const ms::Record& third) {
    const ms::Record usual{{"a", 1}, {"b", ms::Tensor::from<float>({1, 2}, {2})}};
    return error_of(record_batch({usual, usual, third}));
  };
  const ms::Tensor pair = ms::Tensor::from<float>({3, 4}, {2});
  EXPECT_EQ(error({{"b", pair}}), "items:3: batch: column 'a' is missing");
  EXPECT_EQ(error({{"a", 1}, {"c", 1}, {"b", pair}}),
            "items:3: batch: column 'c' is here, but not in the batch's first sample");
  EXPECT_EQ(error({{"a", "1"}, {"b", pair}}),
            "items:3: batch: column 'a' is ragged uint8 here, but int32 in the batch's first sample");
  EXPECT_EQ(error({{"a", 1}, {"b", ms::Tensor::from<float>({3}, {1})}}),
            "items:3: batch: column 'b' is [1] here, but [2] in the batch's first sample");
  EXPECT_EQ(error({{"a", {}}}), "items:3: batch: field 'a' holds null, which no column can hold");
  EXPECT_EQ(error({{"a", ForeignObject()}}),
            "items:3: batch: field 'a' holds ForeignObject, which no column can hold");
}

TEST(Records, ZipFilterAndPrefetchWithForeignObjects) {
  const auto objects = ms::indexed(
      6, [](std::int64_t n) { return ms::Record{{"object", ForeignObject{std::make_shared<int>(n)}}}; });
  const auto records = ms::indexed(6, full_record);
  const auto merge = [](auto&& pair) {
    std::get<0>(pair).merge(std::move(std::get<1>(pair)));
    return std::move(std::get<0>(pair));
  };
  const auto odd = ms::zip(records, objects) | ms::map(merge) |
                   ms::filter([](const ms::Record& record) { return record.get<bool>("odd"); }) |
                   ms::prefetch();
  std::vector<int> handles;
  for (const ms::Record& record : odd.open()) handles.push_back(*record.get<ForeignObject>("object").handle);
  EXPECT_THAT(handles, ElementsAre(1, 3, 5));

  EXPECT_EQ(collect(ms::zip(records, ms::range(6)) | ms::batch(6)).at(0).columns().size(), 11);
  EXPECT_THAT(error_of(ms::zip(records, records) | ms::batch(6)),
              HasSubstr("two columns are named 'number'"));
}

TEST(Records, CountAgainstTheMemoryLimit) {
  constexpr std::size_t size = 100'000;
  const std::vector<ms::FieldValue> large{std::string(size, 'a'), ms::SharedBytes(std::string(size, 'a')),
                                          ms::Tensor::from(std::vector<char>(size), {size}),
                                          ForeignObject{.cost = size}};
  for (const ms::FieldValue& value : large) {
    const auto shuffled =
        ms::indexed(100, [value](std::int64_t) { return ms::Record{{"large", value}}; }) | ms::shuffle(50);
    EXPECT_EQ(collect(shuffled, {.memory = 60 * size}).size(), 100);
    EXPECT_THAT(error_of([&] { collect(shuffled, {.memory = 40 * size}); }), HasSubstr("memory limit"));
  }
}

TEST(Records, ComeBackWholeFromMemoryAndFromDisk) {
  const Folder folder;
  std::atomic<int> calls = 0;
  const auto made =
      ms::indexed(20, [&](std::int64_t n) { return ++calls, full_record(n); }, {.version = "1"});
  for (const auto& cached : {made | ms::cache(), made | ms::cache(folder.path())}) {
    const std::uint64_t expected = digest_in_batches(made);
    calls = 0;
    EXPECT_EQ(digest_in_batches(cached), expected);
    EXPECT_EQ(digest_in_batches(cached), expected);
    EXPECT_EQ(calls, 20);
  }

  const auto nested = [](std::int64_t n) {
    return ms::Record{{"none", {}}, {"inner", ms::Record{{"n", n}}}};
  };
  const auto stored = ms::indexed(2, nested, {.version = "2"}) | ms::cache(folder.path());
  collect(stored);
  const ms::Record record = collect(stored).at(1);
  EXPECT_TRUE(record["none"].is_null());
  EXPECT_EQ(record.get<ms::Record>("inner").get<std::int64_t>("n"), 1);
}

TEST(Records, AreCachedUnderAllThatTheyHold) {
  const Folder folder;
  std::atomic<int> calls = 0;
  const auto count = ms::map({.version = "1"}, [&](const ms::Record&) { return ++calls; });
  const auto tensor = [](ms::Shape shape, float last) {
    return ms::Tensor::from<float>({0, last}, std::move(shape));
  };
  const std::vector<ms::Record> records{{{"a", 0}},
                                        {{"b", 0}},
                                        {{"a", 0.F}},
                                        {{"a", tensor({2}, 0)}},
                                        {{"a", tensor({2}, 1)}},
                                        {{"a", tensor({1, 2}, 1)}}};
  for (int pass = 0; pass < 2; ++pass) {
    for (const ms::Record& record : records)
      collect(ms::items<ms::Record>({record}) | count | ms::cache(folder.path()));
  }
  EXPECT_EQ(calls, records.size());
}

TEST(Records, WithForeignObjectsAreCachedOnlyInMemory) {
  const Folder folder;
  const auto wrap = [](std::int64_t n) {
    return ms::Record{{"object", ForeignObject{std::make_shared<int>(n)}}};
  };
  const auto unwrap = ms::map(
      {.version = "1"}, [](const ms::Record& record) { return *record.get<ForeignObject>("object").handle; });
  const auto objects = ms::indexed(3, wrap, {.version = "1"});
  const auto keyed = ms::items<ms::Record>({wrap(4), wrap(5)}) | unwrap;

  const auto kept = objects | ms::cache() | unwrap;
  const auto kept_by_id = keyed | ms::cache();
  for (int pass = 0; pass < 2; ++pass) {
    EXPECT_THAT(collect(kept), ElementsAre(0, 1, 2));
    EXPECT_THAT(collect(kept_by_id), ElementsAre(4, 5));
  }
  EXPECT_THAT(error_of(objects | ms::cache(folder.path())),
              testing::EndsWith(": cache: field 'object' holds ForeignObject, which cannot go on disk"));
  EXPECT_THAT(error_of(keyed | ms::cache(folder.path())),
              HasSubstr("cannot tell when the samples of items change"));
}

TEST(Tensors, AmongItemsKeepThePositionsThatWereStoredBeforeTheyCouldBeHashed) {
  const auto tensor = ms::Tensor::from<float>({1, 2}, {2});
  const auto pairs = ms::items<std::pair<int, ms::Tensor>>({{1, tensor}, {2, tensor}, {3, tensor}});
  const auto position = ms::Position::parse(
      "millstream-position 1 seed=0 pass=0 items=1 samples=1 skipped=0 "
      "chain=fdc29ff9b136f34d data=47efd86c42ba08b3 check=2933b5de");
  EXPECT_EQ(collect(pairs, {.from = position}).at(0).first, 2);
}

TEST(Tensors, ComeBackWholeFromDisk) {
  const Folder folder;
  std::atomic<int> calls = 0;
  const auto make = [&](std::int64_t n) {
    return ++calls, ms::Tensor::from(std::vector<std::int16_t>(2 * n, -3), {n, 2});
  };
  const auto cached = ms::indexed(3, make, {.version = "1"}) | ms::cache(folder.path());
  collect(cached);
  const auto tensors = collect(cached);
  EXPECT_EQ(calls, 3);
  EXPECT_THAT(tensors.at(0).shape(), ElementsAre(0, 2));
  EXPECT_THAT(tensors.at(2).shape(), ElementsAre(2, 2));
  EXPECT_THAT(to_vector(tensors.at(2).values<std::int16_t>()), ElementsAre(-3, -3, -3, -3));
}

}  // namespace
