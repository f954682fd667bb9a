#include <sys/resource.h>

#include <set>

#include "millstream/readers.hpp"
#include "support/support.hpp"

namespace {

using testing::ElementsAre;
using testing::EndsWith;

/// Each member holds its own name.
std::string make_shard(const Folder& folder, const std::string& name, const std::vector<std::string>& members,
                       const std::string& flags = "") {
  std::string list;
  for (const std::string& member : members) {
    folder.write("members/" + member, member);
    list += member + '\n';
  }
  EXPECT_EQ(run_shell("tar -C " + folder / "members" + " -cf " + folder / name + ' ' + flags + " -T " +
                      folder.write("list", list)),
            0);
  return folder / name;
}

std::vector<std::string> keys_of(const ms::Reader<ms::TarSample>& samples,
                                 const ms::OpenOptions& options = {}) {
  return collect(samples | ms::map(&ms::TarSample::key), options);
}

TEST(TarSamples, GroupMembersByKeyInEveryDialect) {
  const Folder folder;
  const std::string key = "d.1/" + std::string(120, 'k') + "é";
  for (const char* flags : {"--format=gnu", "--format=pax", "--gzip", "--bzip2", "--xz", "--zstd"}) {
    const auto shard = make_shard(
        folder, "a.tar", {key + ".JPG", "d.1/._a.jpg", key + ".seg.png", ".DS_Store", "b.cls"}, flags);
    auto samples = collect(ms::tar_samples({shard}));
    ASSERT_EQ(samples.size(), 2);
    EXPECT_EQ(samples[0].key, key);
    EXPECT_EQ(samples[0]["jpg"].contents, key + ".JPG");
    EXPECT_EQ(samples[0]["seg.png"].path, key + ".seg.png");
    EXPECT_EQ(
        error_of(ms::tar_samples({shard}) | ms::map([](ms::TarSample& sample) { return sample["jpg"]; })),
        shard + ":2: map: the sample has no 'jpg', only b.cls");
  }
}

TEST(TarSamples, ComeFromSeveralShardsInTurn) {
  const Folder folder;
  make_shard(folder, "0.tar", {"a1.x", "a2.x", "a3.x"});
  make_shard(folder, "1.tar", {"b1.x"});
  make_shard(folder, "2.tar", {"c1.x", "c2.x"});
  make_shard(folder, "3.tar", {});
  const std::string pattern = folder / "*.tar";
  EXPECT_THAT(keys_of(ms::tar_samples({pattern}, {.at_once = 1})),
              ElementsAre("a1", "a2", "a3", "b1", "c1", "c2"));
  EXPECT_THAT(keys_of(ms::tar_samples({pattern})), ElementsAre("a1", "b1", "c1", "a2", "c2", "a3"));

  std::set<std::vector<std::string>> orders;
  for (std::uint64_t pass = 0; pass < 10; ++pass) {
    const auto keys =
        keys_of(ms::tar_samples({pattern}, {.at_once = 2, .shuffle_shards = true}), {.pass = pass});
    EXPECT_THAT(keys, testing::UnorderedElementsAre("a1", "a2", "a3", "b1", "c1", "c2"));
    orders.insert(keys);
  }
  EXPECT_GT(orders.size(), 2);
}

TEST(TarSamples, NoticeAShardThatIsCutAnywhere) {
  const Folder folder;
  make_shard(folder, "whole.tar", {"a.x", "b.x"});
  const std::string whole = folder.read("whole.tar");
  for (const std::size_t size : {0, 100, 512, 514, 1024, 1536, 2048}) {
    EXPECT_THAT(error_of(ms::tar_samples({folder.write("cut.tar", whole.substr(0, size))})),
                EndsWith("cut.tar: tar_samples: not a tar file, or one that is cut short or damaged"))
        << size;
  }
}

TEST(TarSamples, ReadJoinedShardsAndSparseMembersWhole) {
  const Folder folder;
  make_shard(folder, "a.tar", {"a.x"});
  std::filesystem::resize_file(folder.write("b.x", "b"), 1U << 20U);
  ASSERT_EQ(run_shell("cd " + folder.path() + " && tar -Scf - b.x >>a.tar"), 0);
  auto samples = collect(ms::tar_samples({folder / "a.tar"}));
  ASSERT_EQ(samples.size(), 2);
  EXPECT_TRUE(samples[1]["x"].contents == folder.read("b.x"));
}

TEST(TarSamples, TakeMemoryOnlyForTheBytesThatAreThere) {
  const Folder folder;
  const auto peak_kib = [] {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
  };
  ASSERT_EQ(
      run_shell("cd " + folder.path() + " && truncate -s 900M a.x && tar -cf - a.x | head -c 2048 >cut.tar"),
      0);
  const auto before = peak_kib();
  EXPECT_THAT(error_of(ms::tar_samples({folder / "cut.tar"})), HasSubstr("cut short"));
  EXPECT_LT(peak_kib() - before, 200 << 10);

  ASSERT_EQ(run_shell("cd " + folder.path() + " && seq 3000000 >b.x && tar -cf whole.tar b.x"), 0);
  EXPECT_TRUE(collect(ms::tar_samples({folder / "whole.tar"})).at(0)["x"].contents == folder.read("b.x"));
}

TEST(TarSamples, NoticeADamagedHeader) {
  const Folder folder;
  make_shard(folder, "plain.tar", {"a.x", "b.x", "c.x"});
  make_shard(folder, "pax.tar", {std::string(120, 'k') + ".x"}, "--format=pax");
  for (const std::string& damaged : {folder.read("plain.tar").replace(1024, 512, 512, '\0'),
                                     folder.read("pax.tar").replace(512, 1, "x")}) {
    EXPECT_THAT(error_of(ms::tar_samples({folder.write("damaged.tar", damaged)})), EndsWith("or damaged"));
  }
}

TEST(TarSamples, RefuseHugeSamplesUnread) {
  const Folder folder;
  std::filesystem::resize_file(folder.write("big.x", ""), (std::size_t{1} << 30U) + 1);
  ASSERT_EQ(run_shell("tar -C " + folder.path() + " -cf - big.x | head -c 2048 > " + folder / "big.tar"), 0);
  EXPECT_THAT(error_of(ms::tar_samples({folder / "big.tar"})),
              EndsWith("big.x: the sample is over the limit of 1 GiB"));

  std::vector<std::string> members(1001, "a.");
  for (std::size_t n = 0; n < members.size(); ++n) members[n] += std::to_string(n);
  EXPECT_THAT(error_of(ms::tar_samples({make_shard(folder, "many.tar", members)})),
              EndsWith("a.1000: the sample is over the limit of 1,000 members"));
}

TEST(TarSamples, LeaveOutWhatWebDatasetDoes) {
  const Folder folder;
  const auto samples = collect(ms::tar_samples({make_shard(
      folder, "a.tar", {"README", "__meta__/info.json", "a.png", "LICENSE", "a.cls", "__b.png"})}));
  ASSERT_EQ(samples.size(), 2);
  EXPECT_THAT(samples[0].members,
              ElementsAre(ms::FileBytes{"a.png", "a.png"}, ms::FileBytes{"a.cls", "a.cls"}));
  EXPECT_EQ(samples[1].key, "__b");
}

TEST(TarSamples, APositionThatCountedStrayMembersEndsItsPassWithThem) {
  const Folder folder;
  const auto samples =
      ms::tar_samples({make_shard(folder, "a.tar", {"README", "a.png", "LICENSE", "b.png", "c.png"})});
  ms::Position stored = samples.open().position();
  stored.chain = 0xe60617b65c79939;  // From release 0.1.
  stored.items = stored.samples = 2;
  auto run = samples.open({.from = stored});
  EXPECT_EQ(run.begin()->key, "LICENSE");
  EXPECT_THAT(collect(samples, {.from = run.position()}), testing::SizeIs(2));
  EXPECT_THAT(keys_of(samples), ElementsAre("a", "b", "c"));
}

TEST(TarSamples, NoticeACompressedShardThatIsCut) {
  const Folder folder;
  for (const char* flags : {"--bzip2", "--xz", "--zstd"}) {
    make_shard(folder, "whole", {"a.x", "b.x"}, flags);
    const std::string whole = folder.read("whole");
    EXPECT_THAT(keys_of(ms::tar_samples({folder.write("twice", whole + whole)})),
                ElementsAre("a", "b", "a", "b"));
    for (const std::size_t size : {whole.size() / 2, whole.size() - 2})
      EXPECT_THAT(error_of(ms::tar_samples({folder.write("cut", whole.substr(0, size))})),
                  EndsWith("or damaged"))
          << flags;
  }
}

TEST(TarSamples, TellZerosThatReplaceMembersFromPadding) {
  const Folder folder;
  std::vector<std::string> members(65);
  for (std::size_t n = 0; n < members.size(); ++n) members[n] = std::to_string(n) + ".x";
  for (const char* blocks : {"-b1", "-b10", "-b20", "-b64", "-b126", "-b512", "-b2048"}) {
    make_shard(folder, "a.tar", members, blocks);
    EXPECT_EQ(
        keys_of(ms::tar_samples({folder.write("b.tar", folder.read("a.tar") + folder.read("a.tar"))})).size(),
        130)
        << blocks;
  }
  make_shard(folder, "a.tar", members);
  const std::string whole = folder.read("a.tar");
  for (const auto& [start, end] :
       {std::pair{20'480UL, whole.size()}, {20'993, whole.size()}, {0, whole.size()}, {10'240, 51'200}}) {
    const auto shard = ms::tar_samples(
        {folder.write("z.tar", std::string(whole).replace(start, end - start, end - start, '\0'))});
    EXPECT_THAT(error_of([&] { collect(shard, {.on_error = ms::OnError::skip}); }),
                testing::HasSubstr("members are missing"))
        << start;
  }
}

}  // namespace
