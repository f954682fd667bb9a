#include <glob.h>

#include "millstream/readers.hpp"
#include "support/support.hpp"

namespace {

using testing::ElementsAre;

TEST(ListFiles, IsSortedAndLeavesOutHiddenFilesAndLoops) {
  const Folder folder;
  for (const char* name : {"b.PNG", "a/z.png", "a.png", "notes.txt", "._a.png", ".DS_Store", ".git/c.png"})
    folder.write(name, "");
  std::filesystem::create_directory_symlink(folder.path(), folder / "a/loop");
  std::filesystem::create_symlink("self", folder / "self");
  EXPECT_THAT(
      collect(ms::list_files(folder.path(), {.extensions = {".png"}})),
      ElementsAre(ms::File{folder / "a.png"}, ms::File{folder / "a/z.png"}, ms::File{folder / "b.PNG"}));
  EXPECT_EQ(collect(ms::list_files(folder.path())).size(), 5);  // With the broken link.
}

TEST(ListFiles, ErrorsNameTheFile) {
  const Folder folder;
  folder.write("a.png", "");
  EXPECT_EQ(error_of(ms::list_files(folder.path()) | ms::decode_image()),
            folder / "a.png: decode_image: the file is empty");
  EXPECT_EQ(error_of(ms::list_files(folder / "none")),
            folder / "none: list_files: No such file or directory");
}

TEST(ListFiles, GivesBatchesWhoseOriginsOutliveTheRun) {
  const Folder folder;
  const std::string path = folder.write("a file whose name is too long for a short string", "");
  const auto batches =
      collect(ms::list_files(folder.path()) | ms::map([](const ms::File&) { return 1; }) | ms::batch(2));
  EXPECT_EQ(to_string(batches.at(0).origins()[0]), path);
}

TEST(ListFiles, KnowsAFolderByItsNames) {
  const Folder folder;
  const auto position_in = [&](const char* name) { return ms::list_files(folder / name).open().position(); };
  folder.write("here/a.png", "broken");
  folder.write("moved/a.png", "repaired");
  folder.write("other/b.png", "broken");
  EXPECT_EQ(position_in("here"), position_in("moved"));
  EXPECT_NE(position_in("here"), position_in("other"));
}

TEST(GlobFiles, AreSortedAndNeverHidden) {
  const Folder folder;
  for (const char* name : {"b/2.png", "a/1.jpg", "a/._1.png", "a/3.txt", "a/folder.png/4", "[x].png"})
    folder.write(name, "");
  EXPECT_THAT(collect(ms::glob_files(folder / "*/*.{png,jpg}")),
              ElementsAre(ms::File{folder / "a/1.jpg"}, ms::File{folder / "b/2.png"}));
  EXPECT_THAT(collect(ms::glob_files(folder / "[x].png")), ElementsAre(ms::File{folder / "[x].png"}));
  EXPECT_EQ(error_of(ms::glob_files(folder / "$(ls)*")),
            folder / "$(ls)*: glob_files: no file has that name, or matches it");
}

TEST(GlobFiles, RefuseToPassOneLevelOffAsAnyDepth) {
  const Folder folder;
  folder.write("a/1.png", "");
  folder.write("a/b/2.png", "");
  EXPECT_THAT(error_of(ms::glob_files(folder / "**/*.png")), HasSubstr("cannot reach any depth"));
}

TEST(GlobFiles, MatchWhatTheCLibraryDoes) {
  const Folder folder;
  for (const char* name : {"a/1.png", "a/.2.png", "a/b/1.png", "c/1.png/x", ".d/1.png", "e*/1.png", "f"})
    folder.write(name, "");
  std::filesystem::create_directory_symlink(folder / "a", folder / "link");
  std::filesystem::create_symlink("gone", folder / "a/b/broken");
  for (const char* pattern : {"*", "*/1.png", "*/*/*", "?//*.png", "a/.*", ".[a-z]/*", "[!a]*/1.*", "e\\*/*",
                              "*/b/broken", "*/../f", "a/../*/b/1.png"}) {
    glob_t found{};
    // NOLINTNEXTLINE(concurrency-mt-unsafe)
    ASSERT_EQ(glob((folder / pattern).c_str(), GLOB_MARK, nullptr, &found), 0) << pattern;
    std::vector<ms::File> expected(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    globfree(&found);
    std::erase_if(expected, [](const ms::File& file) { return file.path.ends_with('/'); });
    EXPECT_THAT(collect(ms::glob_files(folder / pattern)), testing::UnorderedElementsAreArray(expected))
        << pattern;
  }
}

TEST(ClassFolders, AreLabelledByTheirSortedNamesLinkedOnesToo) {
  const Folder folder;
  for (const char* name :
       {"set/cat-2/b.png", "set/cat/deep/a.png", "set/.cache/c.png", "set/notes.txt", "elsewhere/d.png"})
    folder.write(name, "");
  std::filesystem::create_directory_symlink(folder / "elsewhere", folder / "set/dog");
  EXPECT_THAT(ms::class_names(folder / "set"), ElementsAre("cat", "cat-2", "dog"));
  using Labelled = ms::Example<ms::File, std::int32_t>;
  EXPECT_THAT(
      collect(ms::class_folders(folder / "set")),
      ElementsAre(Labelled{{folder / "set/cat/deep/a.png"}, 0}, Labelled{{folder / "set/cat-2/b.png"}, 1},
                  Labelled{{folder / "set/dog/d.png"}, 2}));
  EXPECT_THAT(error_of(ms::class_folders(folder / "elsewhere")),
              testing::EndsWith("there is no folder in it to be a class"));
}

TEST(Npy, HasNumpysHeader) {
  const Folder folder;
  ms::save_npy(folder / "a.npy", ms::Tensor::from<std::int32_t>({1, 2}, {2}));
  const std::string file = folder.read("a.npy");
  ASSERT_EQ(file.size(), 128 + 8);
  EXPECT_EQ(file.substr(0, 10), std::string("\x93NUMPY\x01\x00\x76\x00", 10));
  EXPECT_THAT(file.substr(10, 118),
              testing::StartsWith("{'descr': '<i4', 'fortran_order': False, 'shape': (2,), }  "));
  EXPECT_EQ(file.substr(127), std::string("\n\1\0\0\0\2\0\0\0", 9));
}

TEST(GlobFiles, NeedEveryFileThatBracesName) {
  const Folder folder;
  for (const char* name : {"s-08.tar", "s-09.tar", "s-10.tar", "a/1.png"}) folder.write(name, "");
  const auto count = [&](const char* pattern) { return collect(ms::glob_files(folder / pattern)).size(); };
  EXPECT_EQ(count("s-{08..10}.tar"), 3);
  EXPECT_EQ(count("s-{0{8..9},10}.{tar}"), 3);
  EXPECT_EQ(count("{*.tgz,s-1*}"), 1);
  for (const auto& [pattern, missing] :
       {std::pair{"s-{08,07}.tar", "s-07.tar"}, {"s-{08..11}.tar", "s-11.tar"}, {"{a,b}/*.png", "b/*.png"}})
    EXPECT_EQ(error_of(ms::glob_files(folder / pattern)),
              folder / missing + ": glob_files: no file has that name, or matches it");
}

TEST(ClassFolders, TakeTheClassesOfTheTrainingSet) {
  const Folder folder;
  for (const char* name :
       {"train/ant/1", "train/bee/1", "train/cow/1", "val/ant/1", "val/cow/1", "val/__MACOSX/1"})
    folder.write(name, "");
  const auto validation = ms::class_folders(folder / "val", {.classes = ms::class_names(folder / "train")});
  EXPECT_THAT(collect(validation | ms::map([](const auto& file) { return file.label; })), ElementsAre(0, 2));
  EXPECT_NE(validation.open().position().chain, ms::class_folders(folder / "val").open().position().chain);
  folder.write("val/dog/1", "");
  EXPECT_EQ(error_of(validation), folder / "val/dog: class_folders: the folder is not among the 3 classes");
}

template <class T>
void expect_late_position_like_early_one(const ms::Reader<T>& files, const Folder& folder) {
  const std::uint64_t early = files.open().position().data;
  auto run = files.open();
  ASSERT_NE(run.begin(), run.end());
  const std::string added = folder.write("cat/0", "");
  const ms::Position late = run.position();
  EXPECT_EQ(late.data, early);
  EXPECT_THAT(error_of([&] { collect(files, {.from = late}); }), testing::HasSubstr("other data"));
  std::filesystem::remove(added);
  EXPECT_EQ(collect(files, {.from = late}).size(), collect(files).size() - 1);
}

TEST(FolderPositions, DescribeWhatTheRunListedHoweverLateTheyAreTaken) {
  const Folder folder;
  for (const char* name : {"cat/1", "cat/2", "dog/1"}) folder.write(name, "");
  expect_late_position_like_early_one(ms::list_files(folder.path()), folder);
  expect_late_position_like_early_one(ms::glob_files(folder / "*/*"), folder);
  expect_late_position_like_early_one(ms::class_folders(folder.path()), folder);
  folder.write("cat-2/1", "");
  expect_late_position_like_early_one(ms::class_folders(folder.path()), folder);
  // Stored positions hold this hash of the paths in their own order, which is not that of the classes.
  auto run = ms::class_folders(folder.path()).open();
  EXPECT_EQ(std::ranges::distance(run), 4);
  EXPECT_EQ(run.position().data, ms::list_files(folder.path()).open().position().data);
}

TEST(FolderPositions, SurviveARepairButNotOtherFilesOfTheSameNames) {
  const Folder folder;
  const auto fill = [&](const std::string& contents) {
    for (char name = 'a'; name < 'i'; ++name) folder.write({&name, 1}, contents + name);
  };
  for (const auto& files : {ms::list_files(folder.path()), ms::glob_files(folder / "*")}) {
    fill("first");
    const ms::Position position = ms::Position::parse(to_string(files.open().position()));
    folder.write("b", "repaired");
    folder.write("c", "repaired");
    EXPECT_EQ(collect(files, {.from = position}).size(), 8);
    fill("second");
    EXPECT_THAT(error_of([&] { collect(files, {.from = position}); }),
                testing::EndsWith("have been replaced"));
  }
}

TEST(OwnSource, MayMakeItsSampleInsideTheYield) {
  using Labelled = ms::Example<ms::File, std::int32_t>;
  const std::string name(100, 'n');
  const auto files =
      ms::source<Labelled>("mine", [&name](ms::Source<Labelled> out) -> ms::Sequence<Labelled> {
        co_yield out.slot(Labelled{ms::File{name}, 0});
        co_yield out.slot({{name}, 1});
        co_yield out.emplace(name, 2);
      });
  EXPECT_THAT(collect(files), ElementsAre(Labelled{name, 0}, Labelled{name, 1}, Labelled{name, 2}));

  struct Row {
    std::string text;
    int number;
  };
  const auto rows = ms::source<Row>(
      "mine", [&name](ms::Source<Row> out) -> ms::Sequence<Row> { co_yield out.emplace(name + "s", 7); });
  EXPECT_EQ(collect(rows).at(0).text, name + "s");
}

}  // namespace
