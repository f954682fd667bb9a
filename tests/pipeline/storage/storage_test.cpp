#include <atomic>
#include <climits>
#include <condition_variable>
#include <fstream>
#include <mutex>
#include <thread>

#include "millstream/pipeline.hpp"
#include "millstream/pipeline/detail/byte_stream.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "support/support.hpp"

namespace {

using ms::detail::ByteStream;
using testing::EndsWith;

/// Every path is one file of 24 MiB, and every read waits.
class SlowStorage final : public ms::Storage {
 public:
  static constexpr std::uint64_t size = (24U << 20U) + 5;
  static constexpr std::uint64_t page = 1000;
  static char letter_at(std::uint64_t offset) { return static_cast<char>('a' + offset / page % 23); }

  ms::FileStatus stat(const std::string& /*path*/, const std::stop_token& /*stop*/) override {
    return {ms::FileKind::file, size, std::to_string(version)};
  }

  ms::FileStatus read(const std::string& path, std::uint64_t offset, std::span<char> into,
                      const std::stop_token& stop) override {
    // Twice, since a thread that is preempted at the wrong moment never goes to sleep.
    for (int nap = 0; nap < 2; ++nap) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    std::unique_lock lock(mutex_);
    ++reads;
    asked = std::max<std::uint64_t>(asked, offset + into.size());
    changed_.notify_all();
    if (offset >= held_from && !changed_.wait(lock, stop, [this] { return reads >= held_until_reads; }))
      throw ms::Error("stopped");
    lock.unlock();
    for (std::uint64_t at = offset, end = offset + into.size(); at < end; at += page - at % page)
      std::fill_n(&into[at - offset], std::min(page - at % page, end - at), letter_at(at));
    return stat(path, stop);
  }

  ms::FolderPage list(const std::string& /*folder*/, const std::string& /*from*/,
                      const std::stop_token& /*stop*/) override {
    return {};
  }

  void await_reads(int count) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return reads >= count; });
  }

  /// Reads from this offset on do not end before so many have begun.
  std::uint64_t held_from = size;
  int held_until_reads = INT_MAX;
  std::atomic<int> version = 0;
  std::atomic<int> reads = 0;
  std::atomic<std::uint64_t> asked = 0;  ///< The end of the furthest read.

 private:
  std::mutex mutex_;
  std::condition_variable_any changed_;
};

class SlowStream : public testing::Test {
 protected:
  SlowStream() { ms::add_storage("slow", storage); }

  /// Checks the whole file, and tells how far the reads ever were ahead.
  std::uint64_t read_through() const {
    ByteStream stream("slow://file");
    std::uint64_t offset = 0;
    std::uint64_t lead = 0;
    for (std::string_view bytes; !(bytes = stream.read_some(997)).empty(); offset += bytes.size()) {
      if (bytes.front() != SlowStorage::letter_at(offset)) throw ms::Error("a wrong byte");
      lead = std::max(lead, storage->asked - offset);
    }
    EXPECT_EQ(offset, SlowStorage::size);
    return lead;
  }

  /// A chain that calls `action` in a source, or in a map.
  static ms::Reader<std::uint64_t> calling(const std::function<std::uint64_t()>& action, bool in_map) {
    if (in_map)
      return ms::range(1) | ms::map({.blocking = ms::Blocking::always}, [action](auto) { return action(); });
    return ms::source<std::uint64_t>({.name = "stream", .blocking = ms::Blocking::always},
                                     [action](ms::Source<std::uint64_t> out) -> ms::Sequence<std::uint64_t> {
                                       co_yield out.slot(action());
                                     });
  }

  std::shared_ptr<SlowStorage> storage = std::make_shared<SlowStorage>();
};

TEST_F(SlowStream, IsReadInLargeBlocksSeveralAtOnce) {
  storage->held_from = 1;
  storage->held_until_reads = 5;
  EXPECT_LE(read_through(), 17U << 20U);
  EXPECT_EQ(storage->reads, 25);
}

TEST_F(SlowStream, IsReadAheadWithinTheMemoryLimit) {
  const auto lead = calling([this] { return read_through(); }, false);
  // The source's lane has the other half.
  EXPECT_THAT(collect(lead, {.memory = 2U << 20U}).at(0),
              testing::AllOf(testing::Gt(1U << 18U), testing::Le(1U << 20U)));
}

TEST_F(SlowStream, StopsItsReadsWhenTheRunIsLeft) {
  storage->held_from = 1;
  for (const bool in_map : {false, true}) {
    storage->reads = 0;
    const auto run = calling([this] { return read_through(); }, in_map).open();
    storage->await_reads(5);
  }
  storage->held_from = 0;
  storage->reads = 0;
  const auto run = calling([] { return ms::detail::read_file("slow://file", SIZE_MAX).size(); }, true).open();
  storage->await_reads(1);
  EXPECT_EQ(storage->reads, 1);
}

TEST_F(SlowStream, StopsItsReadsWhenItIsClosed) {
  storage->held_from = 1;
  EXPECT_EQ(ByteStream("slow://file").read_some(3), "aaa");
}

TEST_F(SlowStream, NoticesAnotherVersion) {
  ByteStream stream("slow://file");
  stream.read_some();
  ++storage->version;
  EXPECT_EQ(error_of([&] {
              while (!stream.read_some().empty()) continue;
            }),
            "slow://file: the file changed while it was being read");
}

TEST(Schemes, AreOnlyAtTheStartOfAPath) {
  ms::Storage* const local = &ms::storage_for("a.txt");
  for (const char* path : {"", "/a://b", "./s3://b", "c:/a", "3a://b", "://b"})
    EXPECT_EQ(&ms::storage_for(path), local) << path;
  EXPECT_EQ(error_of([] { ms::storage_for("a+b.1://c"); }), "a+b.1://c: no storage is known for a+b.1://");
  EXPECT_THROW(ms::add_storage("s3://", std::make_shared<SlowStorage>()), std::invalid_argument);
  EXPECT_THROW(ms::add_storage("s3", nullptr), std::invalid_argument);
}

TEST(Schemes, MayJustLabelASource) {
  const auto numbers = ms::indexed(2, [](std::int64_t n) { return n; }, {.file = "feed://numbers"});
  EXPECT_EQ(collect(numbers, {.from = numbers.open().position()}).size(), 2);
}

TEST(LocalFiles, AreReadInRangesAndListed) {
  const Folder folder;
  const std::string path = folder.write("a/b", "0123456789");
  ms::Storage& local = ms::storage_for(path);
  std::string bytes(4, '-');
  const ms::FileStatus status = local.read(path, 7, bytes, {});
  EXPECT_EQ(bytes, "789-");
  EXPECT_EQ(status.size, 10);
  EXPECT_EQ(status.version, local.stat(path, {}).version);
  EXPECT_EQ(local.read(folder / "none", 0, bytes, {}).kind, ms::FileKind::absent);
  EXPECT_THAT(local.list(folder / "", {}, {}).names, testing::ElementsAre("a/"));
}

TEST(LocalFiles, ThatAreOpenMayBeReplacedButNotWritten) {
  const Folder folder;
  const std::string text(200'000, 't');
  std::string bytes(text.size(), '\0');
  ByteStream replaced(folder.write("a", text));
  std::filesystem::rename(folder.write("b", text + text), folder / "a");
  EXPECT_EQ(replaced.read(bytes), text.size());

  ByteStream written(folder / "a");
  folder.write("a", text);
  EXPECT_THAT(error_of([&] { written.read(bytes); }),
              EndsWith("a: the file changed while it was being read"));
}

TEST(LocalFiles, ThatClaimToBeEmptyAreStreamedAllTheSame) {
  EXPECT_EQ(ByteStream("/proc/self/status").read_some(5), "Name:");
}

TEST(LocalPipes, MayGiveGzipOneByteAtATime) {
  const Folder folder;
  ASSERT_EQ(run_shell("cd " + folder.path() + " && mkfifo pipe && printf packed | gzip >a.gz"), 0);
  ByteStream stream(folder / "pipe");
  const std::jthread writer([&folder] {
    std::ofstream pipe(folder / "pipe");
    for (const char byte : folder.read("a.gz")) {
      pipe << byte << std::flush;
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
  });
  std::string bytes(9, '\0');
  bytes.resize(stream.read(bytes));
  EXPECT_EQ(bytes, "packed");
}

}  // namespace
