#include "tools/command.hpp"

namespace {

using ImageInputs = Command;

TEST_F(ImageInputs, ATarOfDottedNamesGivesWhatItsFolderGives) {
  for (int n = 1000; n < 2100; ++n)
    folder.write("pets/cat." + std::to_string(n) + ".pgm", "P2 1 1 255 " + std::to_string(n % 256));
  ASSERT_EQ(shell("tar --sort=name -cJf pets.tar.xz pets").status, 0);
  const json packed = result("read images pets.tar.xz");
  EXPECT_EQ(packed["samples"], 1100);
  EXPECT_EQ(packed["digest"], result("read images pets")["digest"]);
}

}  // namespace
