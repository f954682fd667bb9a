#include "millstream/readers/tokens.hpp"

#include <map>
#include <numeric>
#include <set>

#include "millstream/pipeline.hpp"
#include "millstream/readers/npy.hpp"
#include "support/counting_storage.hpp"
#include "support/support.hpp"

namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using IdList = std::vector<std::int64_t>;

template <class E>
std::string counting_from(std::int64_t first, std::size_t count) {
  std::vector<E> ids(count);
  std::iota(ids.begin(), ids.end(), first);
  return {reinterpret_cast<const char*>(ids.data()), count * sizeof(E)};
}

std::string llm_c_start(std::int32_t magic, std::int32_t version, std::int32_t count) {
  const std::array<std::int32_t, 256> words{magic, version, count};
  return {reinterpret_cast<const char*>(words.data()), sizeof words};
}

std::vector<IdList> windows_in(const ms::Reader<ms::Tokens>& reader, const ms::OpenOptions& options = {}) {
  std::vector<IdList> windows;
  for (const ms::Tokens& window : reader.open(options)) windows.push_back(window.ids());
  return windows;
}

/// All the values of the column "tokens".
IdList tokens_in(const ms::Reader<ms::Batch>& batches, const ms::OpenOptions& options = {}) {
  IdList all;
  for (const ms::Batch& batch : batches.open(options)) {
    if (batch.size() > 0) std::ranges::copy(batch["tokens"].values<std::int64_t>(), std::back_inserter(all));
  }
  return all;
}

constexpr ms::TokenOptions single_tokens{.length = 1, .stored = ms::DType::uint32};

TEST(Tokens, AreReadFromEveryFormatInWindowsThatStayWithinAFile) {
  const Folder folder;
  folder.write("a.bin", llm_c_start(20240520, 1, 6) + counting_from<std::uint16_t>(65'530, 6));
  folder.write("b.bin", llm_c_start(20240801, 7, 3) + counting_from<std::uint32_t>(4'000'000'000, 3));
  folder.write("c.bin", counting_from<std::uint16_t>(7, 2));
  folder.write("d.npy", counting_from<std::uint16_t>(7, 5));  // Some data sets name bare arrays so.
  ms::save_npy(folder / "e.npy", ms::Tensor::from<std::int32_t>({1, 2, -100, 4}, {2, 2}));
  const auto reader =
      ms::token_windows({folder / "*"}, {.length = 3, .stride = 2, .stored = ms::DType::uint16});
  EXPECT_THAT(windows_in(reader), ElementsAre(IdList{65'530, 65'531, 65'532}, IdList{65'532, 65'533, 65'534},
                                              IdList{4'000'000'000, 4'000'000'001, 4'000'000'002},
                                              IdList{7, 8, 9}, IdList{9, 10, 11}, IdList{1, 2, -100}));
  const ms::Batch batch = collect(reader | ms::batch(6)).at(0);
  EXPECT_EQ(batch["tokens"].shape(), (ms::Shape{6, 3}));
  EXPECT_EQ(to_string(batch.origins()[4]), folder / "d.npy:2");
}

TEST(Tokens, AreBatchedAsTheirSamplesWouldBeAndCachedByTheStateOfTheirFile) {
  const Folder folder;
  const auto windows = [&](std::int64_t first) {
    const std::string path = folder.write("a.bin", counting_from<std::uint32_t>(first, 100'000));
    return ms::token_windows({path}, {.length = 20'000, .stored = ms::DType::uint32});
  };
  const auto draw =
      ms::map([](const ms::Batch& batch, ms::Random& random) { return digest(batch, random.bits()); });
  const auto shuffled = windows(0) | ms::shuffle();
  const auto direct = shuffled | ms::batch(2, {.drop_last = true}) | draw;
  const auto plain = shuffled | ms::prefetch() | ms::batch(2, {.drop_last = true}) | draw;
  EXPECT_EQ(collect(direct), collect(plain));
  EXPECT_EQ(direct.open().position(), plain.open().position());
  for (const std::int64_t first : {1, 2})
    EXPECT_EQ(collect(windows(first) | ms::cache(folder / "cache")).at(0).ids().at(0), first);
}

TEST(Tokens, RefuseAFileThatWouldGiveWrongIds) {
  const Folder folder;
  const auto refusal = [&](const char* name, const std::string& bytes,
                           ms::TokenOptions options = single_tokens) {
    return error_of([&] { ms::token_windows({folder.write(name, bytes)}, options); });
  };
  EXPECT_EQ(refusal("a.bin", "abcd", {.length = 1}),
            folder / "a.bin: the file has no header that gives the type of its tokens");
  EXPECT_THAT(refusal("a.bin", "abcdef"), HasSubstr("6 bytes are no whole number of uint32 tokens"));
  EXPECT_THAT(refusal("a.bin", ""), HasSubstr("no file has the 1 tokens of a window"));
  EXPECT_THAT(refusal("a.bin", llm_c_start(20240520, 1, 3) + "abcd"),
              HasSubstr("its 3 tokens take 1030 bytes, but the file has 1028"));
  EXPECT_THAT(refusal("a.bin", llm_c_start(20240520, 2, 0)), HasSubstr("version 2 of llm.c's format"));
  EXPECT_THAT(refusal("a.bin", llm_c_start(20240522, 1, 0)), HasSubstr("evaluation examples"));
  EXPECT_THAT(refusal("a.bin.gz", "abcd"), HasSubstr("compressed"));
  EXPECT_THAT(refusal("meta.pkl", "abcd"), HasSubstr("not a flat file of tokens"));
  ms::save_npy(folder / "floats.npy", ms::Tensor::from<float>({1}, {1}));
  EXPECT_THAT(refusal("a.npy", folder.read("floats.npy")), HasSubstr("float32 cannot hold tokens"));
  EXPECT_THROW(ms::token_windows({folder / "a.bin"}, {}), std::invalid_argument);
  EXPECT_THROW(ms::mix_tokens({{{folder / "a.bin"}, 0}}, 1, single_tokens), std::invalid_argument);
}

TEST(Tokens, AreShuffledIntoEveryOrderEquallyOften) {
  const Folder folder;
  const auto of = [&](std::size_t count) {
    const std::string path = folder.write(std::to_string(count), counting_from<std::uint32_t>(0, count));
    return ms::token_windows({path}, single_tokens) | ms::shuffle();
  };
  for (const std::size_t count : {1, 2, 63, 64, 65, 1000, 4097}) {
    IdList order = tokens_in(of(count) | ms::batch(500));
    std::ranges::sort(order);
    IdList all(count);
    std::iota(all.begin(), all.end(), 0);
    EXPECT_EQ(order, all);
  }
  std::map<IdList, int> seen;
  for (const ms::Batch& batch : (of(4) | ms::repeat(2400) | ms::batch(4)).open())
    ++seen[to_vector(batch["tokens"].values<std::int64_t>())];
  double chi_square = (24 - static_cast<double>(seen.size())) * 100;
  for (const auto& [order, times] : seen) chi_square += (times - 100) * (times - 100) / 100.0;
  EXPECT_LT(chi_square, 50);  // With 23 degrees of freedom, chance gives more once in a thousand.
  // A change would give every user other batches.
  EXPECT_EQ(tokens_in(of(10) | ms::batch(10), {.seed = 1}), (IdList{9, 7, 0, 4, 3, 1, 8, 2, 6, 5}));
}

TEST(Tokens, AreShuffledAndSkippedInConstantTimeAndMemory) {
  const Folder folder;
  const std::string path = folder.write("sparse.bin", "");
  std::filesystem::resize_file(path, 1ULL << 38U);
  const auto last = ms::token_windows({path}, single_tokens) | ms::shuffle() | ms::skip((1LL << 36) - 5);
  EXPECT_EQ(windows_in(last, {.memory = 1 << 20}).size(), 5);
}

TEST(Tokens, AreMixedInProportionAndRepeatedOnlyOnceASetIsUsedUp) {
  const Folder folder;
  const std::vector<ms::TokenSet> sets{{{folder.write("a", counting_from<std::uint32_t>(0, 9000))}, 6},
                                       {{folder.write("b", counting_from<std::uint32_t>(10'000, 700))}, 3},
                                       {{folder.write("c", counting_from<std::uint32_t>(20'000, 1000))}, 1}};
  const auto batches = ms::mix_tokens(sets, 10'000, single_tokens) | ms::batch(100);
  const IdList mixed = tokens_in(batches);
  std::map<std::int64_t, int> times;
  std::array<int, 3> of_set{};
  for (std::size_t place = 0; place < mixed.size(); ++place) {
    ++times[mixed[place]];
    ++of_set.at(mixed[place] / 10'000);
    if (place % 256 != 255) continue;
    ASSERT_NEAR(of_set[1], 0.3 * static_cast<double>(place + 1), 1.5);
  }
  EXPECT_THAT(of_set, ElementsAre(6000, 3000, 1000));
  for (const auto& [id, count] : times) ASSERT_TRUE(id / 10'000 == 1 ? count == 4 || count == 5 : count == 1);
  EXPECT_NE(tokens_in(batches, {.pass = 1}), mixed);

  const auto halves = ms::mix_tokens({sets[0], {sets[1].files, 6}}, 2000, single_tokens) | ms::batch(2);
  const IdList of_rank = tokens_in(halves, {.share = {0, 2}});
  EXPECT_NEAR(std::ranges::count_if(of_rank, [](std::int64_t id) { return id < 10'000; }), 500, 60);
}

TEST(Tokens, GiveTheSameBatchesAnywhereAndReadOnlyWhatTheRankStillNeeds) {
  const Folder folder;
  for (int file = 0; file < 3; ++file)
    folder.write(std::to_string(file), counting_from<std::uint32_t>(1000L * file, 600 + file));
  const auto storage = CountingStorage::install();
  for (std::uint64_t trial = 0; trial < 12; ++trial) {
    ms::Random random({trial});
    const auto batches = [&](const std::string& root) {
      const ms::TokenOptions options{.length = 5, .stored = ms::DType::uint32};
      if (trial % 2 == 0) return ms::token_windows({root + "/*"}, options) | ms::shuffle() | ms::batch(12);
      return ms::mix_tokens({{{root + "/0"}, 2}, {{root + "/[12]"}, 1}}, 360, options) | ms::batch(12);
    };
    const IdList all = tokens_in(batches(folder.path()), {.seed = trial});
    auto run = batches(folder.path()).open({.seed = trial});
    const std::size_t done = 1 + random.below(29);
    for (auto batch = run.begin(); batch != run.end() && run.position().items < done;) ++batch;

    const int ranks = 1 + static_cast<int>(random.below(4));
    const ms::Share share{static_cast<int>(random.below(ranks)), ranks};
    IdList expected;
    for (std::size_t i = done * 12 * 5; i < all.size(); ++i) {
      if (share.owns(i / 5)) expected.push_back(all[i]);
    }
    const auto remote = batches("counted://" + folder.path());
    storage->bytes = 0;
    EXPECT_EQ(tokens_in(remote, {.threads = 1 << random.below(3),
                                 .chunk_size = random.below(20),
                                 .from = run.position(),
                                 .share = share}),
              expected);
    EXPECT_EQ(storage->bytes, 4 * expected.size());
  }
}

TEST(Tokens, NoticeAChangeToAnyOfManyFiles) {
  const Folder folder;
  for (int file = 1000; file < 1200; ++file)
    folder.write(std::to_string(file), counting_from<std::uint32_t>(file, 1));
  const auto reader = [&] { return ms::token_windows({folder / "*"}, single_tokens); };
  const auto before = reader();
  EXPECT_EQ(windows_in(before).back(), IdList{1199});
  const ms::Position position = before.open().position();
  const auto skipping = [&] { windows_in(before, {.on_error = ms::OnError::skip}); };
  std::filesystem::remove(folder / "1199");
  EXPECT_THAT(error_of(skipping), HasSubstr("1199: read_tokens: No such file"));
  folder.write("1199", "abcd");
  EXPECT_THAT(error_of(skipping), HasSubstr("has changed since the reader was made"));
  EXPECT_THAT(error_of([&] { collect(reader(), {.from = position}); }), HasSubstr("belongs to other data"));
}

/// Document n has `lengths[n]` tokens, from 100 (n + 1) on. One of a negative length has text instead.
ms::Reader<ms::Record> documents_of(const IdList& lengths) {
  return ms::indexed(std::ssize(lengths), [lengths](std::int64_t n) {
    if (lengths[n] < 0) return ms::Record{{"tokens", "text"}};
    std::vector<std::int32_t> ids(lengths[n]);
    std::iota(ids.begin(), ids.end(), 100 * (n + 1));
    return n % 2 == 0 ? ms::Record{{"tokens", ids}}
                      : ms::Record{{"tokens", ms::Ragged{ms::Tensor::from(ids, {lengths[n]})}}};
  });
}

IdList column_in(const ms::Batch& batch, const char* name) {
  return to_vector(batch[name].values<std::int64_t>());
}

TEST(PackTokens, FillsRowsAndMarksTheDocuments) {
  const auto packed = [](const ms::PackOptions& options) {
    return collect(documents_of({2, 0, 5, 1}) | ms::pack_tokens(options) | ms::batch(9)).at(0);
  };
  const ms::Batch split = packed({.length = 5, .end = 9, .pad = -1});
  EXPECT_EQ(column_in(split, "tokens"),
            (IdList{100, 101, 9, 9, 300, 301, 302, 303, 304, 9, 400, 9, -1, -1, -1}));
  EXPECT_EQ(column_in(split, "documents"), (IdList{1, 1, 1, 2, 3, 1, 1, 1, 1, 1, 1, 1, 0, 0, 0}));
  EXPECT_EQ(column_in(split, "positions"), (IdList{0, 1, 2, 0, 0, 0, 1, 2, 3, 4, 0, 1, 0, 1, 2}));
  EXPECT_EQ(to_string(split.origins()[1]), "indexed:3");
  const ms::Batch whole = packed({.length = 4, .split = false});
  EXPECT_EQ(column_in(whole, "tokens"), (IdList{100, 101, 0, 0, 300, 301, 302, 303, 304, 400, 0, 0}));
  EXPECT_EQ(column_in(whole, "documents"), (IdList{1, 1, 0, 0, 1, 1, 1, 1, 1, 2, 0, 0}));
}

TEST(PackTokens, LosesNoTokenAndCountsEveryBadDocumentAcrossAResume) {
  EXPECT_EQ(error_of(documents_of({1, -1}) | ms::pack_tokens({.length = 4})),
            "indexed:2: token_ids: field 'tokens' holds std::string, not a list of integers");
  for (std::uint64_t trial = 0; trial < 30; ++trial) {
    ms::Random random({trial});
    IdList lengths(40);
    IdList expected;
    for (std::int64_t n = 0; n < 40; ++n) {
      lengths[n] = static_cast<std::int64_t>(random.below(14)) - 1;
      for (std::int64_t i = 0; i < lengths[n]; ++i) expected.push_back(100 * (n + 1) + i);
    }
    const auto batches = documents_of(lengths) |
                         ms::pack_tokens({.length = 1 + static_cast<int>(trial), .split = trial % 2 == 0}) |
                         ms::batch(3);
    std::int64_t skipped = 0;
    ms::OpenOptions options{.chunk_size = random.below(5), .on_error = ms::OnError::skip, .max_skipped = 1};
    options.on_skip = [&](const ms::Error&) { ++skipped; };
    auto run = batches.open(options);
    IdList found = column_in(*run.begin(), "tokens");
    options.from = run.position();
    std::ranges::copy(tokens_in(batches, options), std::back_inserter(found));
    std::erase(found, 0);
    EXPECT_EQ(found, expected);
    EXPECT_EQ(skipped, std::ranges::count(lengths, -1));
  }
}

}  // namespace
