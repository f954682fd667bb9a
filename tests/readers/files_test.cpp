#include "millstream/readers.hpp"
#include "millstream/readers/detail/line_reader.hpp"
#include "support/support.hpp"

namespace {

using testing::ElementsAre;

std::vector<std::string> lines_of(std::string_view text) {
  auto reader = ms::detail::LineReader::of_text(text, "t.txt");
  std::vector<std::string> lines;
  while (const auto line = reader.next()) lines.emplace_back(*line);
  return lines;
}

TEST(ListFiles, IsSortedAndLeavesOutHiddenFilesAndLinkedFolders) {
  const Folder folder;
  for (const char* name : {"b.PNG", "a/z.png", "a.png", "notes.txt", "._a.png", ".git/c.png"})
    folder.write(name, "");
  std::filesystem::create_directory_symlink(folder.path(), folder / "loop");
  EXPECT_THAT(
      collect(ms::list_files(folder.path(), {.extensions = {".png"}})),
      ElementsAre(ms::File{folder / "a.png"}, ms::File{folder / "a/z.png"}, ms::File{folder / "b.PNG"}));
  EXPECT_EQ(collect(ms::list_files(folder.path())).size(), 4);
}

TEST(ListFiles, ErrorsNameTheFile) {
  const Folder folder;
  folder.write("a.png", "");
  EXPECT_EQ(error_of(ms::list_files(folder.path()) | ms::decode_image()),
            folder / "a.png: decode_image: the file is empty");
  EXPECT_EQ(error_of(ms::list_files(folder / "none")),
            folder / "none: list_files: No such file or directory");
}

TEST(LineReader, TakesAnyLineEnding) {
  EXPECT_THAT(lines_of("\uFEFFone\r\n\r\ntwo\rthree\n\nfour"),
              ElementsAre("one", "", "two", "three", "", "four"));
  EXPECT_THAT(lines_of(""), ElementsAre());
}

TEST(LineReader, JoinsLinesAndEndingsAcrossBlocks) {
  for (std::size_t length = 65'532; length <= 65'538; ++length) {
    const std::string line(length, 'x');
    EXPECT_THAT(lines_of(line + "\r\ny\r\n"), ElementsAre(line, "y"));
    EXPECT_THAT(lines_of(line + "\r\n"), ElementsAre(line));
  }
}

TEST(LineReader, RefusesAnEndlessLine) {
  EXPECT_EQ(error_of([] { lines_of("a\n" + std::string(3U << 20U, 'x')); }),
            "t.txt:2: the line is over the limit of 1 MiB");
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
