#include <sys/resource.h>

#include <atomic>
#include <csignal>
#include <future>

#include "millstream/readers.hpp"
#include "support/support.hpp"

namespace {

using testing::HasSubstr;

class Cache : public testing::Test {
 protected:
  Cache() {
    for (int n = 10; n < 40; ++n)
      folder.write("data/" + std::to_string(n), std::string(3000, static_cast<char>('A' + n)));
  }

  ms::Reader<std::string> contents(const char* version = "1") {
    return ms::list_files(folder / "data") | ms::shuffle() | ms::read_file() |
           ms::map({.name = "parse", .version = version},
                   [this](const ms::FileBytes& file) { return ++calls, file.contents; });
  }

  ms::Reader<std::string> on_disk(const char* version = "1") {
    return contents(version) | ms::cache(folder / "cache");
  }

  /// Checks a pass against one with no cache, and tells how many samples it had to make.
  int misses(const ms::Reader<std::string>& cached, ms::OpenOptions options = {}) {
    options.pass = ++pass;
    options.on_warning = [this](const std::string& warning) { warnings.push_back(warning); };
    const auto expected = collect(contents(), {.pass = pass});
    calls = 0;
    EXPECT_EQ(collect(cached, options), expected);
    return calls;
  }

  std::vector<ms::File> entries() const { return collect(ms::list_files(folder / "cache")); }

  Folder folder;
  std::atomic<int> calls = 0;
  std::uint64_t pass = 0;
  std::vector<std::string> warnings;
};

TEST_F(Cache, FillsInTheFirstPassAndNoticesAChangedFile) {
  for (const auto& cached : {contents() | ms::cache(), on_disk()}) {
    EXPECT_EQ(misses(cached), 30);
    EXPECT_EQ(misses(cached), 0);
    for (char c = 'a'; c < 'f'; ++c) {
      const auto time = std::filesystem::last_write_time(folder / "data/17");
      folder.write("data/17", std::string(3000, c));
      std::filesystem::last_write_time(folder / "data/17", time);
      EXPECT_EQ(misses(cached), 1);
    }
  }
  EXPECT_EQ(entries().size(), 30);
}

TEST_F(Cache, NoticesAChangedFileThatAMapNamed) {
  const auto cached = ms::range(1) | ms::map([this](std::int64_t) { return ms::File{folder / "data/10"}; }) |
                      ms::read_file() | ms::cache(folder / "cache");
  collect(cached);
  folder.write("data/10", "new");
  EXPECT_EQ(collect(cached).at(0).contents, "new");
}

TEST_F(Cache, OfIndicesFollowsTheirSourcesFingerprint) {
  std::uint64_t data = 1;
  const auto cached = ms::indexed(1, [&](std::int64_t) { return data; },
                                  {.version = "1", .fingerprint = [&] { return data; }}) |
                      ms::cache(folder / "cache");
  EXPECT_EQ(collect(cached).at(0), 1);
  data = 2;
  EXPECT_EQ(collect(cached).at(0), 2);
}

TEST_F(Cache, TellsArraysOfOneSizeAndTimeApart) {
  const auto first = ms::map({.version = "1"}, [](const ms::Tensor& row) { return row.values<float>()[0]; });
  for (const auto& [name, value] : {std::pair{"x.npy", 1.F}, {"y.npy", 2.F}, {"x.npy", 3.F}}) {
    ms::save_npy(folder / name, ms::Tensor::from<float>({value}, {1, 1}));
    std::filesystem::last_write_time(folder / name, std::filesystem::last_write_time(folder / "data/10"));
    EXPECT_EQ(collect(ms::npy_rows(folder / name) | first | ms::cache(folder / "cache")).at(0), value);
  }
  EXPECT_EQ(entries().size(), 2);
}

TEST_F(Cache, OnDiskServesLaterProgramsButNotOtherVersions) {
  misses(on_disk());
  EXPECT_EQ(misses(on_disk()), 0);
  EXPECT_EQ(misses(on_disk("2")), 30);
}

TEST_F(Cache, OnDiskRebuildsWhatIsTornOrDamaged) {
  misses(on_disk());
  const auto files = entries();
  std::filesystem::resize_file(files.at(0).path, 0);
  std::filesystem::resize_file(files.at(1).path, 1500);
  std::string bytes = ms::load_file(files.at(2)).contents;
  bytes[100] ^= 1;
  folder.write(files.at(2).path, bytes);
  std::filesystem::copy_file(files.at(4).path, files.at(3).path,
                             std::filesystem::copy_options::overwrite_existing);
  EXPECT_EQ(misses(on_disk()), 4);
  EXPECT_EQ(misses(on_disk()), 0);
}

TEST_F(Cache, OnDiskMayBeFilledBySeveralAtOnce) {
  std::vector<std::future<std::vector<std::string>>> runs(6);
  for (auto& run : runs) run = std::async(std::launch::async, [this] { return collect(on_disk()); });
  for (auto& run : runs) EXPECT_EQ(run.get(), collect(contents()));
  EXPECT_EQ(misses(on_disk()), 0);
}

TEST_F(Cache, OnAFullDiskWarnsOnceAndGoesOn) {
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{1000, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const int made = misses(on_disk());
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);

  EXPECT_EQ(made, 30);
  EXPECT_THAT(warnings, testing::ElementsAre(
                            HasSubstr("File too large; the samples that are not in it will be made again")));
  EXPECT_THAT(entries(), testing::IsEmpty());
  EXPECT_EQ(misses(on_disk()), 30);
  EXPECT_EQ(misses(on_disk()), 0);
}

TEST_F(Cache, InMemoryKeepsWhatFits) {
  const auto cached = contents() | ms::cache();
  misses(cached, {.memory = 80'000});
  EXPECT_THAT(misses(cached, {.memory = 80'000}), testing::AllOf(testing::Gt(10), testing::Lt(20)));
  EXPECT_THAT(warnings, testing::Each(HasSubstr("the memory limit of 79K has no room for more")));
  EXPECT_EQ(warnings.size(), 2);
}

TEST_F(Cache, IsRefusedWhereItWouldChangeAByteOrGoStale) {
  const auto refusal = [](const auto& reader, const auto& cache) -> std::string {
    try {
      (void)(reader | cache);
      return "accepted";
    } catch (const std::invalid_argument& error) {
      return error.what();
    }
  };
  const auto same = ms::map("same", [](auto sample) { return sample; });
  const auto jitter = ms::map("jitter", [](std::string text, ms::Random&) { return text; });
  EXPECT_THAT(refusal(contents() | jitter | ms::shuffle(2) | same, ms::cache()),
              HasSubstr("follows jitter, whose results change"));
  EXPECT_THAT(refusal(contents() | ms::batch(2), ms::cache()),
              HasSubstr("follows gather, whose results change"));
  EXPECT_THAT(refusal(contents() | ms::take(2), ms::cache()), HasSubstr("but follows take"));
  EXPECT_THAT(refusal(contents() | same, ms::cache(folder / "cache")),
              HasSubstr("the results of same need a version"));
  EXPECT_THAT(refusal(ms::list_files(".") | ms::read_file() | ms::group(2), ms::cache()),
              HasSubstr("cannot tell when the samples of gather change"));
}

}  // namespace
