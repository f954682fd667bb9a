#include "executor/meter.hpp"

#include "support/support.hpp"

namespace {

TEST(Meter, AChunkWhoseTimeAnotherThreadCountedDoesNotLookFree) {
  const auto chunk = ms::detail::ChunkOf<int>::make(1);
  chunk->tags.emplace_back();
  ms::detail::Meter meter;
  meter.uncounted_seconds = 0.04;  // Two threads have been charged, and neither has counted yet.
  meter.count(*chunk);
  meter.count(*chunk);
  EXPECT_EQ(meter.seconds_per_slot, 0.04);
}

}  // namespace
