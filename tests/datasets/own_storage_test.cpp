// A user's own storage, written against the public headers alone.

#include <map>
#include <mutex>
#include <numeric>
#include <set>

#include "millstream/datasets.hpp"
#include "millstream/readers.hpp"
#include "support/idx.hpp"
#include "support/images.hpp"
#include "support/squad.hpp"
#include "support/support.hpp"

namespace {

using testing::EndsWith;
using testing::HasSubstr;

/// Like an object store, it has keys and no folders, and lists a few names at a time.
class Vault final : public ms::Storage {
 public:
  void put(const std::string& key, std::string bytes) {
    const std::scoped_lock lock(mutex_);
    objects_[key] = {std::move(bytes), std::to_string(++writes_)};
  }

  ms::FileStatus stat(const std::string& path, const std::stop_token& /*stop*/) override {
    const std::scoped_lock lock(mutex_);
    if (const auto found = objects_.find(path); found != objects_.end()) return found->second.status();
    const std::string folder = path.ends_with('/') ? path : path + '/';
    const auto first = objects_.lower_bound(folder);
    return {first != objects_.end() && first->first.starts_with(folder) ? ms::FileKind::folder
                                                                        : ms::FileKind::absent};
  }

  ms::FileStatus read(const std::string& path, std::uint64_t offset, std::span<char> into,
                      const std::stop_token& /*stop*/) override {
    const std::scoped_lock lock(mutex_);
    const Object& object = objects_.at(path);
    if (object.bytes == "offline") throw ms::RunFault(path + ": the vault does not answer");
    if (offset < object.bytes.size()) object.bytes.copy(into.data(), into.size(), offset);
    return object.status();
  }

  ms::FolderPage list(const std::string& folder, const std::string& from,
                      const std::stop_token& /*stop*/) override {
    const std::scoped_lock lock(mutex_);
    std::set<std::string> names;
    for (const auto& [key, object] : objects_) {
      if (!key.starts_with(folder)) continue;
      const std::size_t slash = key.find('/', folder.size());
      names.insert(key.substr(0, slash == std::string::npos ? slash : slash + 1).substr(folder.size()));
    }
    ms::FolderPage page;
    auto name = names.lower_bound(from);
    while (name != names.end() && page.names.size() < 2) page.names.insert(page.names.begin(), *name++);
    if (name != names.end()) page.next = *name;
    return page;
  }

 private:
  struct Object {
    ms::FileStatus status() const { return {ms::FileKind::file, bytes.size(), version}; }

    std::string bytes;
    std::string version;
  };

  std::mutex mutex_;
  std::map<std::string, Object> objects_;
  int writes_ = 0;
};

/// The same files lie in a local folder and in the vault.
class OwnStorage : public testing::Test {
 protected:
  OwnStorage() {
    ms::add_storage("vault", vault);
    std::string list;
    for (int n = 0; n < 9; ++n) {
      const std::string name =
          (n % 2 == 0 ? "photos/cat/é +" : "photos/dog/deep/") + std::to_string(n) + ".png";
      ms::save_png(folder / name, noise_image(300 + n, 300));  // Too large to be probed whole.
      list += name + "\tword" + std::to_string(n) + '\n';
    }
    folder.write("photos/cat/.hidden.png", "");
    folder.write("labels.txt", list);
    std::vector<float> values(60'000);
    std::iota(values.begin(), values.end(), 0.F);
    ms::save_npy(folder / "rows.npy", ms::Tensor::from<float>(values, {20, 3000}));
    folder.write("t-images-idx3-ubyte",
                 idx_file({3, 28, 28}, folder.read("rows.npy").substr(0, 3UL * 28 * 28)));
    folder.write("t-labels-idx1-ubyte", idx_file({3}, "\7\1\4"));
    folder.write("squad.json", one_question("Mira built the mill.", "Who built it?", "Mira", 0));
    EXPECT_EQ(run_shell("cd " + folder.path() +
                        " && tar cf 0.tar photos/cat && tar czf 1.tar photos/dog && gzip -k labels.txt"
                        " && gzip t-labels-idx1-ubyte"),
              0);
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder.path())) {
      const std::string name = entry.path().lexically_relative(folder.path());
      if (entry.is_regular_file()) vault->put("vault://" + name, folder.read(name));
    }
    vault->put("vault://photos/", "");  // As some programs mark a folder.
  }

  static std::vector<std::uint64_t> digests(const ms::Reader<ms::Batch>& batches,
                                            const ms::OpenOptions& options = {}) {
    std::vector<std::uint64_t> all;
    for (const ms::Batch& batch : batches.open(options)) all.push_back(digest(batch));
    return all;
  }

  /// `make` gives a chain for the data under a root, which must have `count` batches.
  template <class Make>
  void expect_same_batches(std::size_t count, const Make& make) {
    const std::vector<std::uint64_t> local = digests(make(folder / ""));
    EXPECT_EQ(local.size(), count);
    EXPECT_EQ(digests(make("vault://")), local);
  }

  /// Also, a position that was taken in the folder serves in the vault.
  template <class Make>
  void expect_same_batches_and_positions(std::size_t count, const Make& make) {
    expect_same_batches(count, make);
    auto run = make(folder / "").open();
    ASSERT_NE(run.begin(), run.end());
    const std::vector<std::uint64_t> local = digests(make(folder / ""));
    EXPECT_EQ(digests(make("vault://"), {.from = run.position()}),
              std::vector(local.begin() + 1, local.end()));
    EXPECT_EQ(make("vault://").open().position(), make(folder / "").open().position());
  }

  template <class T>
  static ms::Reader<ms::Batch> decoded(const ms::Reader<T>& files) {
    return files | ms::decode_image() | ms::resize({.width = 4, .height = 4}) | ms::batch(2);
  }

  Folder folder;
  std::shared_ptr<Vault> vault = std::make_shared<Vault>();
};

TEST_F(OwnStorage, GivesTheBatchesOfLocalFolders) {
  expect_same_batches_and_positions(
      5, [](const std::string& root) { return decoded(ms::class_folders(root + "photos") | ms::shuffle()); });
  expect_same_batches_and_positions(
      5, [](const std::string& root) { return decoded(ms::list_files(root, {.extensions = {".png"}})); });
}

TEST_F(OwnStorage, GivesTheBatchesOfLocalPatterns) {
  expect_same_batches(4, [](const std::string& root) {
    return decoded(ms::glob_files(root + "p*/{cat/*,*/deep/[13]}.png"));
  });
  expect_same_batches(5, [](const std::string& root) {
    return ms::image_batches({root + "photos/cat", root + "photos/dog/deep/{1,3,5,7}.png"},
                             {.image = ms::ResizeOptions{.width = 4, .height = 4}, .batch_size = 2});
  });
}

TEST_F(OwnStorage, GivesTheBatchesOfLocalLinesAndLists) {
  for (const std::string name : {"labels.txt", "labels.txt.gz"}) {
    expect_same_batches_and_positions(
        3, [&](const std::string& root) { return ms::text_lines(root + name) | ms::batch(4); });
    expect_same_batches_and_positions(
        5, [&](const std::string& root) { return decoded(ms::label_list(root + name)); });
  }
}

TEST_F(OwnStorage, GivesTheBatchesOfLocalShards) {
  expect_same_batches_and_positions(5, [](const std::string& root) {
    return decoded(ms::tar_samples({root + "{0..1}.tar"}) |
                   ms::map([](ms::TarSample& sample) { return std::move(sample["png"]); }));
  });
}

TEST_F(OwnStorage, GivesTheBatchesOfLocalArrays) {
  expect_same_batches_and_positions(4, [](const std::string& root) {
    return ms::npy_rows(root + "rows.npy") | ms::shuffle() | ms::batch(5);
  });
  expect_same_batches_and_positions(
      2, [](const std::string& root) { return ms::mnist(root + "t-images-idx3-ubyte") | ms::batch(2); });
}

TEST_F(OwnStorage, HoldsQuestionsAndWords) {
  EXPECT_EQ(collect(ms::squad_questions("vault://squad.json")).size(), 1);
  vault->put("vault://words.txt", "mill\nstream\n");
  EXPECT_THAT(ms::WordList::load("vault://words.txt").lines, testing::ElementsAre("mill", "stream"));
}

TEST_F(OwnStorage, MayBeNamedByALocalList) {
  const std::string list = folder.write("elsewhere/list.txt", "vault://photos/dog/deep/1.png\tone\n");
  const auto words = collect(ms::label_list(list) | ms::read_file());
  EXPECT_TRUE(words.at(0).input.contents == folder.read("photos/dog/deep/1.png"));
}

TEST_F(OwnStorage, TellsACacheOfAChangeByTheVersion) {
  int calls = 0;
  const auto cached = ms::glob_files("vault://note") | ms::read_file() |
                      ms::map([&calls](const ms::FileBytes& file) { return ++calls, file.contents; }) |
                      ms::cache();
  for (const char* text : {"old", "new"}) {
    vault->put("vault://note", text);
    for (int pass = 0; pass < 2; ++pass) EXPECT_THAT(collect(cached), testing::ElementsAre(text));
  }
  EXPECT_EQ(calls, 2);
}

TEST_F(OwnStorage, LetsAMissingFileBeSkippedButNotAFaultOfTheRun) {
  const ms::OpenOptions skipping{.on_error = ms::OnError::skip, .on_skip = [](const ms::Error&) {}};
  const auto files = ms::items(std::vector<ms::File>{"vault://labels.txt", "vault://gone"}) | ms::read_file();
  EXPECT_THAT(error_of(files), EndsWith("read_file: vault://gone: No such file or directory"));
  EXPECT_EQ(collect(files, skipping).size(), 1);
  vault->put("vault://gone", "offline");
  EXPECT_THAT(error_of([&] { collect(files, skipping); }), EndsWith("the vault does not answer"));

  const auto rows = ms::npy_rows("vault://rows.npy");
  vault->put("vault://rows.npy", folder.read("rows.npy"));
  EXPECT_THAT(error_of([&] { collect(rows, skipping); }),
              EndsWith("the file changed while it was being read"));
}

TEST_F(OwnStorage, SaysWhatItCannotDo) {
  EXPECT_EQ(error_of(ms::list_files("vault://none")), "vault://none: list_files: No such file or directory");
  EXPECT_EQ(error_of(ms::list_files("vault://0.tar")), "vault://0.tar: list_files: Not a directory");
  vault->put("vault://set/data.mdb", "");
  for (const char* path : {"vault://set", "vault://set/data.mdb"})
    EXPECT_THAT(error_of(ms::label_list(path)), EndsWith("an LMDB, or a folder of them, must be local"));
  EXPECT_THAT(error_of([] { ms::save_png("vault://a.png", noise_image(1, 1)); }), EndsWith("must be local"));
  EXPECT_THAT(error_of([] {
                collect(ms::glob_files("vault://0.tar") | ms::read_file() | ms::cache("vault://cache"));
              }),
              EndsWith("a cache's folder must be local"));
}

TEST(UnknownScheme, IsNamedByEverySource) {
  const std::vector<std::function<void()>> readings{[] { collect(ms::list_files("nowhere://a")); },
                                                    [] { collect(ms::glob_files("nowhere://a/*.png")); },
                                                    [] { collect(ms::text_lines("nowhere://a")); },
                                                    [] { collect(ms::label_list("nowhere://a")); },
                                                    [] { ms::tar_samples({"nowhere://{0..3}.tar"}); },
                                                    [] { ms::npy_rows("nowhere://a"); },
                                                    [] { ms::mnist("nowhere://images"); },
                                                    [] { ms::load_file("nowhere://a"); }};
  for (const auto& reading : readings)
    EXPECT_THAT(error_of(reading), HasSubstr("no storage is known for nowhere://"));
}

}  // namespace
