#include <lmdb.h>

#include <map>

#include "millstream/datasets.hpp"
#include "support/support.hpp"

namespace {

using LmdbValues = std::map<std::string, std::string>;

void write_lmdb(const std::string& folder, LmdbValues values) {
  std::filesystem::create_directories(folder);
  MDB_env* environment = nullptr;
  MDB_txn* transaction = nullptr;
  MDB_dbi table = 0;
  ASSERT_EQ(mdb_env_create(&environment), 0);
  ASSERT_EQ(mdb_env_open(environment, folder.c_str(), MDB_NOSYNC, 0644), 0);
  ASSERT_EQ(mdb_txn_begin(environment, nullptr, 0, &transaction), 0);
  ASSERT_EQ(mdb_dbi_open(transaction, nullptr, 0, &table), 0);
  for (auto& [key, value] : values) {
    std::string name = key;
    MDB_val stored_key{name.size(), name.data()};
    MDB_val stored_value{value.size(), value.data()};
    ASSERT_EQ(mdb_put(transaction, table, &stored_key, &stored_value, 0), 0);
  }
  ASSERT_EQ(mdb_txn_commit(transaction), 0);
  mdb_env_close(environment);
}

LmdbValues two_lmdb_words() {
  return {{"num-samples", "2"},
          {"image-000000001", "first"},
          {"label-000000001", "京A\n"},
          {"image-000000002", std::string(9000, 'x')},
          {"label-000000002", "NO, 7"}};
}

TEST(LmdbList, GivesFilesThatLaterStagesRead) {
  const Folder folder;
  write_lmdb(folder / "set/b", two_lmdb_words());
  write_lmdb(folder / "set/a/deep",
             {{"num-samples", "1"}, {"image-000000001", "one"}, {"label-000000001", "x"}});
  const auto words = collect(ms::label_list(folder / "set") | ms::read_file());
  ASSERT_EQ(words.size(), 3);
  EXPECT_EQ(words[0].input, (ms::FileBytes{folder / "set/a/deep/data.mdb/image-000000001", "one"}));
  EXPECT_EQ(words[1].label, "京A");
  EXPECT_EQ(words[2].input.contents, std::string(9000, 'x'));
  EXPECT_EQ(collect(ms::label_list(folder / "set/b/data.mdb")), collect(ms::label_list(folder / "set/b")));
  EXPECT_THAT(error_of(ms::label_list(folder / "set") | ms::decode_image()),
              testing::StartsWith(folder / "set/a/deep/data.mdb:1: decode_image: "));
}

TEST(LmdbList, IsResumedAfterAnImageIsRepairedButNotALabel) {
  const Folder folder;
  write_lmdb(folder.path(), two_lmdb_words());
  const auto images = ms::label_list(folder.path()) | ms::read_file();
  const ms::Position position = [&] {
    auto run = images.open();
    EXPECT_EQ(run.begin()->label, "京A");
    return run.position();
  }();
  const ms::File second{folder / "data.mdb/image-000000002"};
  const std::uint64_t state = ms::state_of(second);

  write_lmdb(folder.path(), {{"image-000000002", "repaired"}});
  EXPECT_NE(ms::state_of(second), state);
  EXPECT_EQ(collect(images, {.from = position}).at(0).input.contents, "repaired");
  write_lmdb(folder.path(), {{"label-000000002", "other"}});
  EXPECT_THROW(collect(images, {.from = position}), ms::Error);
}

TEST(LmdbList, SaysWhatIsWrongWithADatabase) {
  const Folder folder;
  const auto error_with = [&](const char* name, const LmdbValues& values) {
    write_lmdb(folder / name, values);
    return error_of(ms::label_list(folder / name));
  };
  EXPECT_THAT(error_with("a", {{"key", "value"}}), testing::HasSubstr("num-samples is absent"));
  EXPECT_THAT(error_with("b", {{"num-samples", "1"}, {"image-000000000", "x"}}),
              testing::HasSubstr("not numbered from 1 to 1"));
  EXPECT_THAT(error_with("c", {{"num-samples", "1"}, {"image-000000001", "x"}}),
              testing::EndsWith("data.mdb:1: label_list: the LMDB has no key label-000000001"));

  write_lmdb(folder / "d", two_lmdb_words());
  std::filesystem::resize_file(folder / "d/data.mdb", std::filesystem::file_size(folder / "d/data.mdb") - 1);
  EXPECT_THAT(error_of(ms::label_list(folder / "d")), testing::EndsWith("the LMDB is cut short"));
  EXPECT_THAT(error_of(ms::label_list(folder.write("e.mdb", "text"))),
              testing::HasSubstr("not an LMDB file"));
}

TEST(LmdbList, IsKnownByItsContentsAsOneFile) {
  const Folder folder;
  write_lmdb(folder / "set", two_lmdb_words());
  for (const char* name : {"words.lmdb", "words"}) {
    const auto words =
        collect(ms::label_list(folder.write(name, folder.read("set/data.mdb"))) | ms::read_file());
    ASSERT_EQ(words.size(), 2);
    EXPECT_EQ(words[0].input, (ms::FileBytes{folder / name + "/image-000000001", "first"}));
  }
}

TEST(LmdbRecords, AreFoundByAnyPathThatGoesOnPastTheFile) {
  const Folder folder;
  write_lmdb(folder / "set.mdb", {{"a/b.png", "deep"}});
  EXPECT_EQ(ms::load_file(folder / "set.mdb/data.mdb/a/b.png").contents, "deep");
  EXPECT_THAT(error_of([&] { ms::load_file(folder / "set.mdb/data.mdb/a"); }),
              testing::EndsWith("data.mdb/a: the LMDB has no such key"));
  folder.write("set.mdb/notes", "text");
  for (const char* path : {"set.mdb/none", "set.mdb/notes/a"})
    EXPECT_EQ(error_of([&] { ms::load_file(folder / path); }), folder / path + ": No such file or directory");
}

/// Adds keys and deletes them in one transaction, which leaves pages that are never written. Returns the size
/// that the file would have with them.
std::uintmax_t churn_lmdb(const std::string& folder, int keys) {
  MDB_env* environment = nullptr;
  MDB_txn* transaction = nullptr;
  MDB_dbi table = 0;
  mdb_env_create(&environment);
  mdb_env_set_mapsize(environment, 1U << 26U);
  mdb_env_open(environment, folder.c_str(), MDB_NOSYNC, 0644);
  mdb_txn_begin(environment, nullptr, 0, &transaction);
  mdb_dbi_open(transaction, nullptr, 0, &table);
  std::string contents(1000, 'x');
  for (int step = 0; step < 2 * keys; ++step) {
    std::string name = std::to_string(10'000 + step % keys);
    MDB_val key{name.size(), name.data()};
    MDB_val value{contents.size(), contents.data()};
    EXPECT_EQ(step < keys ? mdb_put(transaction, table, &key, &value, 0)
                          : mdb_del(transaction, table, &key, nullptr),
              0);
  }
  EXPECT_EQ(mdb_txn_commit(transaction), 0);
  MDB_envinfo info{};
  mdb_env_info(environment, &info);
  mdb_env_close(environment);
  return (info.me_last_pgno + 1) * 4096;
}

TEST(LmdbList, MayEndBeforeItsFreePagesButNotBeforeItsOthers) {
  int short_files = 0;
  for (const int keys : {20, 100, 3000}) {
    const Folder folder;
    for (int round = 0; round < 5; ++round) {
      write_lmdb(folder.path(), two_lmdb_words());
      const std::uintmax_t full = churn_lmdb(folder.path(), keys * (round + 1));
      const std::string whole = folder.read("data.mdb");
      if (whole.size() < full) ++short_files;
      const auto words = collect(ms::label_list(folder.path()) | ms::read_file());
      ASSERT_EQ(words.size(), 2);
      // Wherever it is cut, it is refused or has lost nothing.
      for (std::size_t size = 8192; size < whole.size();
           size += std::max<std::size_t>(4096, size / 4 / 4096 * 4096)) {
        const auto cut = ms::label_list(folder.write("cut.mdb", whole.substr(0, size))) | ms::read_file();
        EXPECT_THAT(error_of([&] { EXPECT_EQ(collect(cut).at(1).input.contents, words[1].input.contents); }),
                    testing::AnyOf("no error", testing::EndsWith("cut short")));
      }
    }
  }
  EXPECT_GT(short_files, 0);
}

}  // namespace
