// These need a GPU or its stand-in, and are skipped without either.

#include "millstream/model/detail/operator_checks.hpp"
#include "millstream/tasks/ocr.hpp"
#include "millstream/trainer/checkpoint.hpp"
#include "millstream/trainer/trainer.hpp"
#include "support/records.hpp"
#include "support/support.hpp"

namespace {

using Word = ms::Example<ms::Image, std::string>;

class Gpu : public testing::Test {
 public:
  void SetUp() override {
    if (ms::Device::best() == ms::Device::cpu()) GTEST_SKIP() << "there is no GPU";
  }

  /// Noise, with labels of a few letters.
  static ms::Reader<Word> words() {
    return ms::range(40) | ms::map([](std::int64_t n, ms::Random& random) {
             Word word{ms::Image::blank(48, 16, ms::Color::gray), std::string("abcab").substr(n % 4)};
             for (auto& pixel : word.input.pixels) pixel = random.below(256);
             return word;
           });
  }

  static ms::Ocr make_model(ms::Device device) {
    return ms::Ocr(ms::LabelDictionary::build(words()), {{48, 16}, {.filters = {8, 16}, .hidden = 24}},
                   {.scope = {device}});
  }

  static ms::Ocr trained_on(ms::Device device) {
    ms::Ocr ocr = make_model(device);
    ms::Trainer(ocr.network(), {ms::Momentum{.rate = 1e-3}}).train(ocr.batches(words(), 16), 8);
    return ocr;
  }

  static double loss_of(ms::Ocr& ocr) {
    return ms::test(ocr.network(), ocr.batches(words(), 16), ocr.evaluator()).loss;
  }
};

TEST_F(Gpu, OperatorsMatchTheCpu) {
  ms::Scope scope({.device = ms::Device::cuda()});
  for (const auto& check : ms::detail::compare_operators_with_cpu(scope))
    EXPECT_TRUE(check.passed()) << check.type << " is off by " << check.error;
}

TEST_F(Gpu, BatchesHaveTheCpusDigest) {
  const auto digest = [](ms::Device device) {
    std::uint64_t hash = 0;
    for (const ms::Batch& batch : (random_batches(300) | ms::prefetch(device)).open()) {
      EXPECT_EQ(batch["dense"].device(), device);
      hash = ms::digest(batch, hash);
    }
    return hash;
  };
  EXPECT_EQ(digest(ms::Device::cuda()), digest(ms::Device::cpu()));
}

TEST_F(Gpu, ACheckpointMovesBothWays) {
  const Folder folder;
  for (const auto& [from, to] :
       {std::pair{ms::Device::cuda(), ms::Device::cpu()}, {ms::Device::cpu(), ms::Device::cuda()}}) {
    ms::Ocr original = trained_on(from);
    original.save(folder / "model");
    ms::Ocr moved = ms::Ocr::load(folder / "model", {to});
    EXPECT_EQ(ms::weights_digest(moved.network()), ms::weights_digest(original.network()));
    EXPECT_NEAR(loss_of(moved) / loss_of(original), 1, 1e-3);
  }
}

TEST_F(Gpu, RunningOutOfMemoryIsAnErrorThatLeavesItUsable) {
  ms::Scope scope({.device = ms::Device::cuda()});
  EXPECT_THAT(error_of([&] { scope.create("huge").resize({std::int64_t{1} << 40U}); }),
              testing::HasSubstr("not enough GPU"));
  scope.create("small").assign(ms::Tensor::from<float>({7}, {1}));
  EXPECT_EQ(scope["small"].read().values<float>()[0], 7);
}

}  // namespace
