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

}  // namespace
