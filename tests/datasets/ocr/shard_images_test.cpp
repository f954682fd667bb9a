#include "millstream/datasets/images.hpp"
#include "millstream/readers.hpp"
#include "support/counting_storage.hpp"
#include "support/images.hpp"
#include "support/shards.hpp"

namespace {

using testing::ElementsAre;

std::vector<std::uint64_t> batch_digests(const ms::Reader<ms::Batch>& batches,
                                         const ms::OpenOptions& options = {}) {
  std::vector<std::uint64_t> digests;
  for (const ms::Batch& batch : batches.open(options)) digests.push_back(digest(batch));
  return digests;
}

TEST(ShardImages, AreFoundInTfRecordsWithTheirLabels) {
  const Folder folder;
  const ms::Image image = noise_image(3, 2);
  const std::string png = ms::encode_png(image);
  folder.write("train-00000-of-00002", framed_record(bytes_feature("image/encoded", png) +
                                                     integer_feature("image/class/label", {7})));
  folder.write("train-00001-of-00002", framed_record(bytes_feature("id", "a") + bytes_feature("photo", png) +
                                                     integer_feature("label", {8})));
  ms::index_shards({folder / "train-*"});
  const ms::Batch batch = collect(ms::image_batches({folder / "train-*"})).at(0);
  EXPECT_EQ(batch.columns().size(), 2);
  EXPECT_THAT(to_vector(batch["label"].values<std::int64_t>()), ElementsAre(7, 8));
  EXPECT_TRUE(std::ranges::equal(batch["image"].row<std::uint8_t>(1), image.pixels));

  const std::string bare = folder.write("a.tfrecord", framed_record(bytes_feature("image", png)));
  EXPECT_EQ(collect(ms::image_batches({bare})).at(0).columns().size(), 1);
  EXPECT_THAT(error_of(ms::image_batches({folder.write("b", framed_record(bytes_feature("id", "a")))})),
              testing::EndsWith("b:1: find_image: no field holds an encoded image; the fields are id"));
}

TEST(ShardImages, OfTarFilesKeepTheirBatchesAndSeekWithAnIndex) {
  const Folder folder;
  const auto storage = CountingStorage::install();
  int count = 0;
  for (int shard = 0; shard < 7; ++shard) {
    TarMembers members;
    for (int left = 20 + shard * 13 % 30; left > 0; --left, ++count) {
      members.emplace_back(std::to_string(count) + ".cls", "1");
      members.emplace_back(std::to_string(count) + ".png", ms::encode_png(noise_image(8 + count, 8)));
    }
    folder.write(std::to_string(shard) + ".tar", ustar_of(members));
  }
  ms::index_shards({folder / "*.tar"}, folder / "indexes");

  for (const std::size_t shuffle : {1, 60}) {
    ms::ImageBatchOptions options{
        .image = {{.width = 4, .height = 4}}, .batch_size = 8, .shuffle = shuffle, .augment = true};
    const std::vector inputs{"counted://" + folder / "*.tar"};
    const auto plain = ms::image_batches(inputs, options);
    const ms::Position position = position_after_items(plain, count * 9 / 10 / 8, {.seed = 3});
    storage->bytes = 0;
    const std::vector rest = batch_digests(plain, {.from = position});
    const std::uint64_t all = storage->bytes.exchange(0);

    options.index = folder / "indexes";
    const auto indexed = ms::image_batches(inputs, options);
    EXPECT_EQ(batch_digests(indexed, {.from = position}), rest);
    EXPECT_LT(storage->bytes, all / 5);
    EXPECT_EQ(batch_digests(indexed), batch_digests(plain));
    const std::vector share = batch_digests(plain, {.share = {1, 4}});
    storage->bytes = 0;
    EXPECT_EQ(batch_digests(indexed, {.share = {1, 4}}), share);
    EXPECT_LT(storage->bytes, all * 3 / 10);
  }
}

TEST(ShardImages, AreReadFromTheStartIfASampleIsNotOneImage) {
  const std::string png = ms::encode_png(noise_image(2, 2));
  for (const std::string odd : {"b.seg.png", "c.txt", "README", "__meta__/c.png"}) {
    const Folder folder;
    const std::string shard =
        folder.write("a.tar", ustar_of({{"a.png", png}, {"b.png", png}, {odd, png}, {"d.png", png}}));
    const auto shares = [&] {
      return batch_digests(
          ms::image_batches({shard},
                            {.image = {{.width = 2, .height = 2}}, .batch_size = 2, .augment = true}),
          {.share = {1, 2}});
    };
    const std::vector before = shares();
    ms::index_shards({shard});
    EXPECT_EQ(shares(), before) << odd;
  }
}

}  // namespace
