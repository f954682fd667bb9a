#include "millstream/readers/image.hpp"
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

TEST_F(ImageInputs, APositionOf01FinishesItsPassWithoutTheNetpbmFilesThatItLeftOut) {
  for (const std::string name : {"1", "2", "3", "4"}) {
    if (name != "4") folder.write("f/" + name + ".pgm", "P2 1 1 255 0");
    folder.write("f/" + name + ".png", ms::encode_png(ms::Image::blank(1, 1, ms::Color::gray)));
  }
  ASSERT_EQ(shell("tar --sort=name -b 20 -cf f.tar f").status, 0);
  const std::string start = "millstream-position 1 seed=0 pass=0 items=1 samples=1 skipped=0 ";
  for (const auto& [input, hashes] :
       {std::pair{"f", "chain=2d8021ad98e236ff data=a7a749c0ecacba3b check=6ea501f3"},
        {"f.tar", "chain=ac8d2f5da8755d52 data=efafd01c2235083b check=29bdebfc"}}) {
    const std::string read = std::string("read images --batch-size 1 ") + input;
    folder.write("position", start + hashes + '\n');
    EXPECT_EQ(result(read + " --position position --max-batches 1")["samples"], 1);
    EXPECT_EQ(result(read + " --position position")["samples"], 2);
    EXPECT_EQ(result(read)["samples"], 7);
  }
}

}  // namespace
