#include "millstream/readers.hpp"
#include "support/images.hpp"
#include "support/shards.hpp"

namespace {

using testing::ElementsAre;
using testing::EndsWith;

ms::Record sample_with(const TarMembers& members, const ms::WebDatasetOptions& options = {}) {
  const Folder folder;
  return collect(ms::webdataset({folder.write("a.tar", ustar_of(members))}, options)).at(0);
}

std::vector<std::string> field_names(const ms::Record& record) {
  std::vector<std::string> names;
  for (const auto& field : record) names.emplace_back(field.name());
  return names;
}

TEST(WebDataset, DecodesMembersByTheirExtensions) {
  const Folder folder;
  ms::save_npy(folder / "a.npy", ms::Tensor::from(std::vector<float>{1, 2}, {2, 1}));
  ASSERT_EQ(run_shell("printf 'caf\303\251' | gzip >" + folder / "a.gz"), 0);
  const TarMembers members{
      {"d/7.JPG", "pixels"},
      {"d/7.cls", " -12\r\n"},
      {"d/7.txt.gz", folder.read("a.gz")},
      {"d/7.json", R"({"a": [NaN, -Infinity]})"},
      {"d/7.depth.npy", folder.read("a.npy")},
      {"d/7.mp", "\x82\xa1x\x92\xc3\xc0\xa2\"y\x81\xa0\xcb\x40\x08" + std::string(6, '\0')},
      {"d/7.msg", "\xc4\x01z"},
      {"d/7.mask.png", "mask"}};
  const ms::Record sample = sample_with(members);
  EXPECT_THAT(field_names(sample),
              ElementsAre("key", "image", "label", "txt.gz", "json", "depth.npy", "mp", "msg", "mask.png"));
  EXPECT_EQ(sample.get<std::string>("key"), "d/7");
  EXPECT_EQ(sample.get<ms::FileBytes>("image"), ms::FileBytes("d/7.JPG", "pixels"));
  EXPECT_EQ(sample.get<std::int64_t>("label"), -12);
  EXPECT_EQ(sample.get<std::string>("txt.gz"), "café");
  EXPECT_EQ(sample.get<ms::JsonText>("json").text, members[3].second);
  EXPECT_THAT(to_vector(sample.get<ms::Tensor>("depth.npy").values<float>()), ElementsAre(1, 2));
  EXPECT_EQ(sample.get<ms::JsonText>("mp").text, R"({"x":[true,null],"\"y":{"":3.0}})");
  EXPECT_EQ(sample.get<ms::FileBytes>("msg").contents, "\xc4\x01z");

  EXPECT_EQ(sample_with(members, {.decode = false}).get<ms::FileBytes>("cls").contents, " -12\r\n");
  EXPECT_THAT(field_names(sample_with({{"a.jpg", ""}, {"a.png", ""}, {"a.cls", "1"}, {"a.label", ""}})),
              ElementsAre("key", "jpg", "png", "cls", "label"));
  EXPECT_NE(sample_with({{"a.mp", std::string(100'000, '\x91')}})["mp"].get_if<ms::FileBytes>(), nullptr);
}

TEST(WebDataset, NamesTheMemberThatCannotBeDecoded) {
  const std::vector<std::array<std::string, 3>> cases{{"a.cls", "cat", "a.cls: 'cat' is not an integer"},
                                                      {"a.cls", "", "a.cls: '' is not an integer"},
                                                      {"a.json", "{", "a.json: not valid JSON"},
                                                      {"a.mp", "\x92\x01", "a.mp: not MessagePack"},
                                                      {"a.txt", "\xff", "a.txt: "},
                                                      {"a.npy", "text", "a.npy: "},
                                                      {"a.txt.gz", "\x1f\x8b\x08", "a.txt.gz: the gzip data"},
                                                      {"a.txt.gz", "text", "a.txt.gz: not gzip data"}};
  for (const auto& bad : cases) {
    EXPECT_THAT(error_of([&] { sample_with({{bad[0], bad[1]}}); }),
                testing::HasSubstr("a.tar:1: decode_members: " + bad[2]));
  }
  EXPECT_THAT(error_of([] { sample_with({{"a.txt", ""}, {"a.TXT", ""}}); }),
              EndsWith("a.tar:1: webdataset: a.TXT: the sample has a field 'txt' already"));
}

TEST(WebDataset, FeedsTheImageStagesWithACacheOrWithout) {
  const Folder folder;
  TarMembers members;
  for (int n = 0; n < 12; ++n) {
    members.emplace_back(std::to_string(n) + ".png", ms::encode_png(noise_image(5 + n, 4)));
    members.emplace_back(std::to_string(n) + ".cls", std::to_string(n));
    members.emplace_back(std::to_string(n) + ".json", "null");
  }
  const auto images = ms::webdataset({folder.write("a.tar", ustar_of(members))}) | ms::decode_image() |
                      ms::resize({.width = 4, .height = 4});
  const ms::Batch plain = collect(images | ms::shuffle(100) | ms::batch(12)).at(0);
  EXPECT_THAT(plain["image"].shape(), ElementsAre(12, 4, 4, 3));
  const std::vector labels = to_vector(plain["label"].values<std::int64_t>());
  EXPECT_THAT(labels, testing::UnorderedElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11));
  EXPECT_FALSE(std::ranges::is_sorted(labels));
  for (const auto& cached : {images | ms::cache(folder / "cache") | ms::shuffle(100),
                             images | ms::shuffle(100) | ms::cache(folder / "cache")})
    EXPECT_EQ(digest(collect(cached | ms::batch(12)).at(0)), digest(plain));
}

TEST(WebDatasetDecoders, CountInTheMemoryLimit) {
  const Folder folder;
  folder.write("plain", ustar_of({{"a.txt", "1"}, {"b.txt", "2"}}));
  // A file of known size that fits zstd's window becomes a single segment.
  folder.write("large", ustar_of({{"a.txt", "1"}, {"b.txt", "2"}, {"README", std::string(3U << 20U, '\0')}}));
  const std::vector<std::pair<std::string, std::size_t>> decoders{
      {"xz -6 <plain", 8U << 20U},
      {"xz -T2 --lzma2=dict=12MiB <plain", 12U << 20U},
      {"cat plain | zstd --long=24", 16U << 20U},
      {"zstd --long=24 -c large", 3U << 20U},
      {"bzip2 -9 <plain", 3'600'000}};
  for (const auto& decoder : decoders) {
    SCOPED_TRACE(decoder.first);
    ASSERT_EQ(run_shell(std::string("cd ")
                            .append(folder.path())
                            .append(" && ")
                            .append(decoder.first)
                            .append(" >s0 && cp s0 s1 && cp s0 s2 && cp s0 s3")),
              0);
    const auto samples = ms::webdataset({folder / "s?"}, {.strands = 4});
    EXPECT_EQ(collect(samples, {.memory = 6 * decoder.second}).size(), 8);
    EXPECT_THAT(error_of([&] { collect(samples, {.memory = 3 * decoder.second}); }),
                testing::HasSubstr("reading 4 strands, whose decoders take"));
  }
}

}  // namespace
