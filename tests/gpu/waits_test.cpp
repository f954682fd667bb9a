// A test for each place at which the host or a stream waits. tests/stand_in also runs each one without its
// wait, and then it must fail.

#include <algorithm>

#include "millstream/model/layers.hpp"
#include "millstream/pipeline.hpp"
#include "millstream/pipeline/detail/gpu.hpp"
#include "support/support.hpp"

namespace {

struct Numbered {
  float number;
};

void columns(const Numbered& sample, ms::Columns& out) { out.dense("number", sample.number); }

class Waits : public testing::Test {
 public:
  void SetUp() override {
    if (ms::Device::best() == ms::Device::cpu()) GTEST_SKIP() << "there is no GPU";
    scope = std::make_unique<ms::Scope>(ms::ScopeOptions{ms::Device::cuda()});
  }

  ms::Variable& variable(int number) const { return scope->create(std::to_string(number)); }

  /// Among the first `count` variables, those that do not hold their own number throughout.
  int count_wrong(int count) const {
    int wrong = 0;
    for (int number = 0; number < count; ++number) {
      const ms::Tensor tensor = variable(number).read();
      const auto values = tensor.values<float>();
      wrong += std::ranges::count(values, static_cast<float>(number)) == std::ssize(values) ? 0 : 1;
    }
    return wrong;
  }

  /// Reads nothing back until all the batches, which reuse a few buffers, have been let go.
  int count_wrong_batches() const {
    constexpr int count = 300;
    const auto batches = ms::range(count) |
                         ms::map([](std::int64_t n) { return Numbered{static_cast<float>(n)}; }) |
                         ms::batch(1) | ms::prefetch(ms::Device::cuda());
    for (int number = 0; const ms::Batch& batch : batches.open({.threads = 2}))
      variable(number++).assign(batch["number"]);
    return count_wrong(count);
  }

  /// All come from the same array.
  int count_wrong_uploads(int count, std::int64_t size) const {
    const auto values = std::make_shared<std::vector<float>>(size);
    for (int number = 0; number < count; ++number) {
      std::ranges::fill(*values, static_cast<float>(number));
      variable(number).assign({{values, values->data()}, ms::DType::float32, {size}});
    }
    return count_wrong(count);
  }

  /// Fills the memory with zeros, queues a copy of those to variable 0, and frees it.
  void copy_through(std::shared_ptr<std::byte> memory) const {
    variable(0).assign(ms::Tensor::from<float>({0}, {1}));
    gpu()->copy_and_wait(memory.get(), variable(0).data(), sizeof(float), nullptr);
    gpu()->copy(variable(0).data(), memory.get(), sizeof(float), nullptr);
    memory.reset();
  }

  static std::shared_ptr<ms::detail::Gpu> gpu() { return ms::detail::open_gpu(ms::Device::cuda()); }

  std::unique_ptr<ms::Scope> scope;
};

// These three need different streams of the stand-in to be late.
TEST_F(Waits, TheConsumerWaitsForTheCopyOfABatch) { EXPECT_EQ(count_wrong_batches(), 0); }
TEST_F(Waits, ACopyWaitsForTheLastWorkOnItsBuffer) { EXPECT_EQ(count_wrong_batches(), 0); }
TEST_F(Waits, CollationWaitsForTheLastCopyFromItsBuffer) { EXPECT_EQ(count_wrong_batches(), 0); }

TEST_F(Waits, AnUploadWaitsForTheLastCopyFromItsBuffer) { EXPECT_EQ(count_wrong_uploads(4, 600'000), 0); }
TEST_F(Waits, ALargeUploadWaitsForItsOwnCopy) { EXPECT_EQ(count_wrong_uploads(2, 1'100'000), 0); }

TEST_F(Waits, ReadingTheLossesWaitsForTheirCopy) {
  ms::Network network({.scope = {ms::Device::cuda()}});
  const std::string guess = network.parameter({.name = "guess", .shape = {1}});
  network.set_loss(ms::layers::squared_error(network, guess, "target"));
  for (const float target : {1.0F, 2.0F, 3.0F}) {
    const ms::Batch batch({{ms::Tensor::from<float>({target}, {1}), "target"}}, std::vector<ms::Origin>(1));
    network.forward(batch, {.training = true});
    network.backward();
    EXPECT_EQ(network.scope()[network.loss().values].read().values<float>()[0], target * target);
  }
}

TEST_F(Waits, FreeingDeviceMemoryWaitsForItsWork) {
  copy_through(gpu()->allocate(sizeof(float)));
  EXPECT_EQ(count_wrong(1), 0);
}

TEST_F(Waits, FreeingPinnedMemoryWaitsForItsWork) {
  copy_through(gpu()->allocate_pinned(sizeof(float)));
  EXPECT_EQ(count_wrong(1), 0);
}

}  // namespace
