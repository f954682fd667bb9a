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

}  // namespace
