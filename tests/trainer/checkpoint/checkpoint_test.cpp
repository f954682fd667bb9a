#include "millstream/trainer/checkpoint.hpp"

#include "millstream/model/layers.hpp"
#include "millstream/pipeline/random.hpp"
#include "millstream/pipeline/storage.hpp"
#include "support/support.hpp"

namespace {

using testing::HasSubstr;

ms::Network dense_network(int inputs, int outputs, std::uint64_t seed = 0) {
  ms::Network network({.seed = seed});
  ms::layers::dense(network, {network.input({.name = "x", .shape = {inputs}})}, outputs);
  return network;
}

TEST(Checkpoint, KeepsWeightsAndMembersInTheSameBytesEachTime) {
  const Folder folder;
  const ms::Network original = dense_network(4, 3, 1);
  const std::string long_name(150, 'n');
  ms::Checkpoint checkpoint(original);
  checkpoint.set(long_name, "notes");
  checkpoint.set("empty", "");
  checkpoint.save(folder / "new/a");

  const auto loaded = ms::Checkpoint::load(folder / "new/a");
  ms::Network copy = dense_network(4, 3, 2);
  EXPECT_NE(ms::weights_digest(copy), ms::weights_digest(original));
  loaded.restore(copy);
  EXPECT_EQ(ms::weights_digest(copy), ms::weights_digest(original));
  EXPECT_EQ(loaded[long_name], "notes");
  loaded.save(folder / "b");
  EXPECT_EQ(folder.read("new/a"), folder.read("b"));
}

TEST(Checkpoint, GzipItselfUnpacksEveryMixOfZerosAndOtherBytes) {
  ms::Random random({22});
  std::string contents;
  const auto add = [&](std::uint64_t zeros, std::uint64_t others) {
    contents.append(zeros, '\0');
    for (std::uint64_t i = 0; i < others; ++i) contents += static_cast<char>(random.below(256));
  };
  for (std::uint64_t zeros = 0; zeros < 1100; zeros += 4) add(zeros, 4);  // Every length of a last match.
  for (int i = 0; i < 200; ++i)
    add(random.below(1U << random.below(18)), random.below(1U << random.below(13)));
  add(1'000'000, 140'001);

  const Folder folder;
  ms::Checkpoint checkpoint(dense_network(1, 1));
  checkpoint.set("mix", contents);
  checkpoint.save(folder / "a.tar.gz");
  EXPECT_LT(folder.read("a.tar.gz").size(), contents.size() / 5);
  ASSERT_EQ(run_shell("cd " + folder.path() + " && gzip -dk a.tar.gz && tar -xf a.tar mix"), 0);
  EXPECT_TRUE(folder.read("mix") == contents);
  EXPECT_TRUE(ms::Checkpoint::load(folder / "a.tar.gz")["mix"] == contents);
}

TEST(Checkpoint, WritesPaddlePaddlesMembers) {
  const ms::Checkpoint checkpoint(dense_network(4, 1));
  using namespace std::string_literals;
  EXPECT_EQ(checkpoint["___fc_layer_0__.wbias"], "\0\0\0\0\4\0\0\0\1\0\0\0\0\0\0\0\0\0\0\0"s);
  EXPECT_EQ(
      checkpoint["___fc_layer_0__.w0.protobuf"],
      "\x0A\x12___fc_layer_0__.w0\x10\x04\x29\0\0\0\0\0\0\0\0\x31\0\0\0\0\0\0\xE0\x3F\x48\x04\x48\x01\x58\0\x60\x01"s);
}

TEST(Checkpoint, ReadsARealPaddlePaddleFile) {
  const std::string path = real_data("checkpoints/fit_a_line.tar");
  if (!std::filesystem::exists(path)) GTEST_SKIP() << "no real data";
  ms::Network network = dense_network(13, 1);
  const auto real = ms::Checkpoint::load(path);
  real.restore(network);
  EXPECT_EQ(ms::weights_digest(real), ms::weights_digest(network));
  const ms::Checkpoint ours(network);
  for (const std::string& name : real.names()) EXPECT_EQ(ours[name], real[name]) << name;
  EXPECT_NEAR(network.scope()["___fc_layer_0__.w0"].data()[0], -0.817040, 1e-6);
  EXPECT_NEAR(network.scope()["___fc_layer_0__.w0"].data()[12], -10.864289, 1e-5);
  EXPECT_NEAR(network.scope()["___fc_layer_0__.wbias"].data()[0], 22.632673, 1e-5);
}

TEST(Checkpoint, ChangesNothingIfItDoesNotFit) {
  const ms::Checkpoint checkpoint(dense_network(4, 3, 1));
  ms::Network turned = dense_network(3, 4);
  EXPECT_EQ(error_of([&] { checkpoint.restore(turned); }),
            "'___fc_layer_0__.w0' is [4, 3], but the network needs [3, 4]; "
            "'___fc_layer_0__.wbias' is [1, 3], but the network needs [1, 4]");

  ms::Network deeper = dense_network(4, 3);
  ms::layers::dense(deeper, {"x"}, 2);
  const std::uint64_t before = ms::weights_digest(deeper);
  EXPECT_THAT(error_of([&] { checkpoint.restore(deeper); }),
              HasSubstr("the checkpoint has no '___fc_layer_1__.w0'"));
  EXPECT_EQ(ms::weights_digest(deeper), before);

  const std::vector<std::string> second{"___fc_layer_1__.w0", "___fc_layer_1__.wbias"};
  EXPECT_EQ(checkpoint.restore_matching(deeper).missing, second);
  ms::Network shallow = dense_network(4, 3);
  EXPECT_EQ(ms::Checkpoint(deeper).restore_matching(shallow).unused, second);
  EXPECT_EQ(ms::weights_digest(shallow), ms::weights_digest(checkpoint));
}

TEST(Checkpoint, ChecksEachHeaderAgainstItsDescription) {
  ms::Network network = dense_network(4, 1);
  const std::string name = "___fc_layer_0__.w0";
  const auto error = [&](const std::string& member, std::size_t at, char byte) {
    ms::Checkpoint checkpoint(network);
    checkpoint.set(member, std::string(checkpoint[member]).replace(at, 1, 1, byte));
    return error_of([&] { checkpoint.restore(network); });
  };
  for (const std::size_t at : {0, 4, 8, 32})
    EXPECT_THAT(error(name, at, 1), HasSubstr("does not hold 4 plain float32"));
  EXPECT_THAT(error(name + ".protobuf", 21, 5), HasSubstr("description of '" + name + "' is damaged"));
}

TEST(Checkpoint, NeverGivesOtherWeightsFromACutOrDamagedFile) {
  const Folder folder;
  ms::Network network = dense_network(4, 3);
  ms::Checkpoint(network).save(folder / "whole");
  const std::string whole = folder.read("whole");
  const std::uint64_t digest = ms::weights_digest(network);
  const auto error = [&](const std::string& bytes) {
    return error_of([&] { ms::Checkpoint::load(folder.write("bad", bytes)).restore(network); });
  };
  for (std::size_t i = 0; i < whole.size(); ++i) {
    ASSERT_THAT(error(whole.substr(0, i)), HasSubstr("bad: ")) << i;
    std::string flipped = whole;
    flipped[i] = static_cast<char>(~flipped[i]);
    // Some bytes, such as gzip's time stamp, do not change what the file unpacks to.
    ASSERT_THAT(error(flipped), testing::AnyOf(HasSubstr("bad: "), "no error")) << i;
    ASSERT_EQ(ms::weights_digest(network), digest) << i;
  }
  EXPECT_THAT(error("some text"), HasSubstr("bad: not a tar file"));
}

/// Serves the local file at what follows "mirror://".
class Mirror final : public ms::Storage {
 public:
  ms::FileStatus stat(const std::string& path, const std::stop_token& stop) override {
    return local_->stat(path.substr(prefix), stop);
  }
  ms::FileStatus read(const std::string& path, std::uint64_t offset, std::span<char> into,
                      const std::stop_token& stop) override {
    return local_->read(path.substr(prefix), offset, into, stop);
  }
  ms::FolderPage list(const std::string& folder, const std::string& from,
                      const std::stop_token& stop) override {
    return local_->list(folder.substr(prefix), from, stop);
  }

 private:
  static constexpr std::size_t prefix = std::string_view("mirror://").size();
  ms::Storage* local_ = &ms::storage_for("/");
};

TEST(Checkpoint, IsLoadedFromAnyStorageAndWithoutItsEndBlocks) {
  const Folder folder;
  const ms::Network network = dense_network(4, 3);
  ms::Checkpoint(network).save(folder / "a.tar.gz");
  ASSERT_EQ(run_shell("gzip -dk " + folder / "a.tar.gz"), 0);
  const std::string plain = folder.read("a.tar");
  folder.write("open.tar", plain.substr(0, (plain.find_last_not_of('\0') / 512 + 1) * 512));
  folder.write("padded.tar", plain + std::string(25'600, 0));
  ms::add_storage("mirror", std::make_shared<Mirror>());
  for (const char* name : {"a.tar.gz", "a.tar", "open.tar", "padded.tar"})
    EXPECT_EQ(ms::weights_digest(ms::Checkpoint::load("mirror://" + folder / name)),
              ms::weights_digest(network));
}

}  // namespace
