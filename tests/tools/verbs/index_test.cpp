#include "support/images.hpp"
#include "support/shards.hpp"
#include "tools/command.hpp"

namespace {

using IndexVerb = Command;

TEST_F(IndexVerb, WritesIndexesThatChangeNoDigest) {
  std::string records;
  TarMembers members;
  for (int n = 0; n < 30; ++n) {
    const std::string png = ms::encode_png(noise_image(4 + n, 4));
    records += framed_record(bytes_feature("image", png).append(integer_feature("label", {n})));
    members.emplace_back(std::to_string(n) + ".png", png);
  }
  folder.write("a.tfrecord", records);
  folder.write("b.tar", ustar_of(members));
  for (const std::string shards : {"a.*", "b.*"}) {
    const std::string read = "read images --image-shape 4x4 --shuffle 9 --batch-size 4 " + shards;
    const json before = result(read + " --sheet sheet.png");
    EXPECT_EQ(before["samples"], 30);
    EXPECT_EQ(result("index " + shards)["samples"], 30);
    EXPECT_EQ(result("index " + shards + " --out elsewhere")["shards"], 1);
    EXPECT_EQ(result(read)["digest"], before["digest"]);
    EXPECT_EQ(result(read + " --index elsewhere")["digest"], before["digest"]);
  }
  folder.write("a.tfrecord", records + records);
  expect_failure(1, "read images a.tfrecord", "the shard has changed since its index was written");
  ASSERT_EQ(shell("gzip b.tar").status, 0);
  EXPECT_THAT(run("index b.tar.gz").out, HasSubstr("compressed"));
  expect_failure(1, "index sheet.png", "sheet.png: index: not a tar file");
}

}  // namespace
