#include "millstream/pipeline/detail/files.hpp"

#include <sys/stat.h>

#include "support/support.hpp"

namespace {

using ms::detail::read_file;
using ms::detail::replace_file;
using testing::EndsWith;

TEST(Files, ReadingRefusesWhatMightNeverEnd) {
  const Folder folder;
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  EXPECT_THAT(error_of([&] { read_file(folder / "pipe", 9); }), EndsWith("pipe: not a regular file"));
  const std::string large = folder.write("large", std::string((1U << 20U) + 1, 'x'));
  EXPECT_THAT(error_of([&] { read_file(large, 1U << 20U); }),
              EndsWith("large: the file is over the limit of 1 MiB"));
}

TEST(Files, ReplacingMakesParentsAndKeepsLinks) {
  const Folder folder;
  replace_file(folder / "a/b/file", "one");
  std::filesystem::create_symlink(folder / "a/b/file", folder / "link");
  const auto secret = std::filesystem::perms::owner_read | std::filesystem::perms::owner_write;
  std::filesystem::permissions(folder / "a/b/file", secret);
  replace_file(folder / "link", "two");
  EXPECT_EQ(std::filesystem::status(folder / "a/b/file").permissions(), secret);
  EXPECT_EQ(folder.read("a/b/file"), "two");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder / "a/b"), {}), 1);
  EXPECT_THAT(error_of([&] { replace_file(folder / "a", ""); }), EndsWith("a: not a regular file"));
}

}  // namespace
