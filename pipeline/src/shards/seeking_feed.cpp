#include <algorithm>
#include <deque>
#include <future>
#include <utility>

#include "executor/thread_pool.hpp"
#include "shards/shard_schedule.hpp"
#include "storage/run_scope.hpp"
#include "storage/schemes.hpp"

namespace millstream::detail {
namespace {

/// Neighbouring samples of one shard, which one request fetches.
struct SampleRange {
  /// Fetches the samples that are still missing, or those of them that fit.
  void read_on(const ShardPass& pass) {
    const std::uint64_t first = numbers[samples.size()];
    std::vector<ShardSample> read =
        pass.format->read(pass.order[turn], first, numbers.back() + 1, most_bytes);
    while (samples.size() < numbers.size() && numbers[samples.size()] - first < read.size())
      samples.push_back(std::move(read[numbers[samples.size()] - first]));
  }

  std::size_t turn = 0;
  std::size_t most_bytes = 0;
  std::vector<std::uint64_t> numbers;
  std::vector<ShardSample> samples;
  bool requested = false;
  std::promise<void> arrival;
  std::future<void> arrived = arrival.get_future();
};

/// It plans a stretch of places at a time, and asks for their samples as ranges, many at once. A stretch is
/// whole blocks if those fit in memory, since its ranges are then long. Sizes are each shard's mean.
class SeekingFeed final : public ShardFeed {
 public:
  explicit SeekingFeed(const ShardPass& pass)
      : ShardFeed(*pass.context->memory),
        pass_(&pass),
        schedule_(pass, [&pass](std::size_t turn, std::uint64_t from) { return pass.left_in(turn, from); }) {
    for (std::size_t turn = 0; turn < pass.order.size(); ++turn) {
      const Shard& shard = pass.at(turn);
      sample_bytes_.push_back(shard.seekable_bytes.value_or(0) /
                              std::max<std::uint64_t>(shard.samples.value_or(0), 1));
    }
    schedule_.seek();
  }
  SeekingFeed(const SeekingFeed&) = delete;
  SeekingFeed& operator=(const SeekingFeed&) = delete;
  ~SeekingFeed() override { stop_.request_stop(); }

  bool is_ready() const override {
    if (planned_.empty()) return false;
    const SampleRange* range = planned_.front().range.get();
    return range == nullptr || !range->arrived.valid() ||
           range->arrived.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  }

  std::optional<Place> next() override {
    while (!ended_ && planned_bytes_ <= stretch_bytes() && given_ + planned_.size() < horizon())
      plan_stretch();
    if (planned_.empty()) return std::nullopt;
    const Planned place = std::move(planned_.front());
    planned_.pop_front();
    planned_bytes_ -= weight_of(place.turn, place.wanted);
    ++given_;
    Place result{place.turn, place.number};
    if (SampleRange* range = place.range.get()) {
      if (range->arrived.valid()) {
        pass_->note_wait_for(place.turn);
        range->arrived.get();
      }
      while (range->samples.size() <= place.index) range->read_on(*pass_);
      result.sample = std::move(range->samples[place.index]);
    }
    return result;
  }

 private:
  static constexpr std::size_t most_requests = 64;
  /// Samples that are not wanted are fetched if that saves a request, up to this size.
  static constexpr std::size_t largest_gap = 16U << 10U;

  struct Planned {
    std::size_t turn = 0;
    std::uint64_t number = 0;
    bool wanted = false;
    std::shared_ptr<SampleRange> range;
    std::size_t index = 0;  ///< In the range.
  };

  std::size_t weight_of(std::size_t turn, bool wanted) const {
    return sizeof(Planned) + (wanted ? sample_bytes_[turn] + 2 * slot_overhead : 0);
  }

  /// Two stretches are planned at a time, and their samples may be parsed from a copy.
  std::size_t stretch_bytes() const {
    return std::min(memory_share() / 4, std::max<std::size_t>(block_bytes_, 32U << 20U));
  }

  /// The most places to have planned. After a seek, the first batch is fetched alone, and the reads ahead
  /// then grow with what has been given.
  std::uint64_t horizon() const {
    const Window& window = pass_->context->window;
    const std::uint64_t batch = std::max<std::uint64_t>(window.group, 16);
    return window.first == 0 ? endless : std::max(batch, given_ / batch * batch * 2);
  }

  bool next_block() {
    ended_ = !schedule_.advance();
    if (ended_) return false;
    const ShardBlock& block = schedule_.block();
    next_ = 0;
    block_bytes_ = 0;
    for (const ShardBlock::Place& place : block.places)
      block_bytes_ += weight_of(block.parts[place.part].turn, place.wanted);
    return true;
  }

  void plan_stretch() {
    const ShardBlock& block = schedule_.block();
    const std::size_t start = planned_.size();
    const std::uint64_t most = horizon() - given_;
    std::size_t bytes = 0;
    while (planned_.size() < most && (next_ < block.places.size() || next_block())) {
      if (block.places.empty()) continue;
      const ShardBlock::Place& place = block.places[next_];
      if (bytes > 0 && bytes + (next_ == 0 ? block_bytes_ : 0) > stretch_bytes()) break;
      planned_.push_back({block.parts[place.part].turn, place.number, place.wanted});
      bytes += weight_of(planned_.back().turn, place.wanted);
      ++next_;
    }
    planned_bytes_ += bytes;
    form_ranges(start);
    // Requests start in the order in which they are needed.
    for (std::size_t i = start; i < planned_.size(); ++i) {
      const std::shared_ptr<SampleRange>& range = planned_[i].range;
      if (range && !std::exchange(range->requested, true)) threads_.submit([this, range] { fetch(*range); });
    }
  }

  void form_ranges(std::size_t start) {
    std::vector<Planned*> wanted;
    for (std::size_t i = start; i < planned_.size(); ++i) {
      if (planned_[i].wanted) wanted.push_back(&planned_[i]);
    }
    std::ranges::sort(wanted, {}, [](const Planned* place) { return std::pair(place->turn, place->number); });

    const std::size_t longest = std::min<std::size_t>(1U << 20U, 2 * stretch_bytes() / most_requests);
    std::shared_ptr<SampleRange> range;
    for (Planned* place : wanted) {
      const std::size_t each = sample_bytes_[place->turn];
      if (!range || range->turn != place->turn ||
          (place->number - range->numbers.back() - 1) * each > largest_gap ||
          (place->number - range->numbers.front() + 1) * (each + slot_overhead) > longest)
        range = std::make_shared<SampleRange>(place->turn, 2 * longest);
      place->range = range;
      place->index = range->numbers.size();
      range->numbers.push_back(place->number);
    }
  }

  void fetch(SampleRange& range) const {
    const RunScope scope(stop_.get_token(), *pass_->context->memory);
    try {
      throw_if_stopped(RunScope::stop(), pass_->at(range.turn).file);
      range.read_on(*pass_);
      range.arrival.set_value();
    } catch (...) {
      range.arrival.set_exception(std::current_exception());
    }
  }

  const ShardPass* pass_;
  ShardSchedule schedule_;
  std::vector<std::size_t> sample_bytes_;  // By turn.
  std::size_t next_ = 0;                   // In the schedule's block.
  std::size_t block_bytes_ = 0;
  bool ended_ = false;

  std::deque<Planned> planned_;
  std::size_t planned_bytes_ = 0;
  std::uint64_t given_ = 0;

  std::stop_source stop_;
  std::stop_callback<std::function<void()>> with_the_run_{pass_->context->stop,
                                                          [this] { stop_.request_stop(); }};
  ThreadPool threads_{most_requests};
};

}  // namespace

std::unique_ptr<ShardFeed> seeking_feed(const ShardPass& pass) { return std::make_unique<SeekingFeed>(pass); }

}  // namespace millstream::detail
