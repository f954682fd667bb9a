#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <map>
#include <utility>

#include "shards/shard_schedule.hpp"
#include "shards/shard_stream.hpp"

namespace millstream::detail {
namespace {

/// It holds all of a block's samples before it gives the first, while the streams read on into the next.
/// With counts, a second schedule scouts ahead for the shards that this rank will need. Without them, every
/// shard is needed, and dealing waits for the streams to learn where each ends.
class StreamingFeed final : public ShardFeed {
 public:
  explicit StreamingFeed(const ShardPass& pass)
      : ShardFeed(*pass.context->memory),
        pass_(&pass),
        schedule_(pass, [this](std::size_t turn, std::uint64_t from) { return stock(turn, from); }),
        scout_(pass, [&pass](std::size_t turn, std::uint64_t from) { return pass.left_in(turn, from); }),
        is_announced_(pass.order.size()),
        for_samples_(pass.context->reserve(std::max<std::uint64_t>(pass.shuffle, pass.strands))),
        for_cursors_(pass.context->reserve(1)) {
    for (std::size_t turn = 0; !pass.counted && turn < pass.order.size(); ++turn)
      announced_.emplace_back(turn, 0);
    if (pass.counted) scout_.seek();
    schedule_.seek();
    seeking_ = false;
  }
  StreamingFeed(const StreamingFeed&) = delete;
  StreamingFeed& operator=(const StreamingFeed&) = delete;

  ~StreamingFeed() override {
    for (Opened* shard : reading_) shard->stream.stop();  // So that they wind down at the same time.
  }

  bool is_ready() const override {
    if (next_ < places_) return true;
    return in_use_ > 0 && std::ranges::all_of(reading_, [this](const Opened* shard) {
             return !shard->in_use ||
                    shard->stream.received() >= schedule_.dealer().dealt(shard->turn) + schedule_.rounds();
           });
  }

  std::optional<Place> next() override {
    while (next_ == places_) {
      if (!gather_block()) return std::nullopt;
    }
    ++given_;
    scout();
    const ShardBlock& block = schedule_.block();
    const ShardBlock::Place& place = block.places[next_++];
    Place result{block.parts[place.part].turn, place.number};
    if (place.wanted) result.sample = std::move(parts_[place.part]->stream[place.number]);
    return result;
  }

  std::vector<std::uint64_t> counts_found() const override {
    std::vector<std::uint64_t> counts;
    if (pass_->counted || !schedule_.dealer().has_ended()) return counts;
    for (std::size_t turn = 0; turn < pass_->order.size(); ++turn)
      counts.push_back(schedule_.dealer().dealt(turn));
    return counts;
  }

 private:
  static constexpr std::size_t most_ahead = 32;

  struct Opened {
    Opened(const ShardPass& pass, std::size_t turn, std::uint64_t first)
        : stream(pass, turn, first), turn(turn) {}

    ShardStream stream;
    std::size_t turn;
    std::uint64_t held = 0;  ///< The samples before this one are counted in the reservation, or gone.
    bool in_use = false;     ///< If not, it has only been opened ahead.
  };

  std::uint64_t stock(std::size_t turn, std::uint64_t from) {
    if (pass_->counted) return pass_->left_in(turn, from);
    if (is_closed_[turn]) return 0;
    Opened& shard = use(turn);
    if (seeking_) drop_before(shard, from);
    hold(shard, from);
    if (await(shard, from)) return shard.stream.received() - from;
    close(shard);
    if (seeking_) forget_closed();
    return 0;
  }

  bool gather_block() {
    forget_closed();
    for (Opened* shard : reading_) drop_before(*shard, schedule_.dealer().dealt(shard->turn));
    last_block_bytes_ = std::exchange(held_bytes_, 0);
    held_samples_ = 0;
    next_ = places_ = 0;
    if (!schedule_.advance()) return false;
    --scouted_blocks_;
    scout();

    // In the order of their turns, a shard that ends is closed before the next of its strand is used.
    parts_.clear();
    for (const ShardBlock::Part& part : schedule_.block().parts) {
      parts_.push_back(part.is_wanted() ? &use(part.turn) : nullptr);
      if (part.is_wanted()) {
        drop_before(*parts_.back(), part.first_wanted);
        hold(*parts_.back(), part.end_wanted);
      }
      if (!pass_->counted || pass_->left_in(part.turn, schedule_.dealer().dealt(part.turn)) > 0) continue;
      if (const auto shard = opened_.find(part.turn); shard != opened_.end()) close(shard->second);
    }
    places_ = schedule_.block().places.size();
    warm_up();
    return true;
  }

  /// The scout covers the block in hand, and then gains on the places that are given. After a seek it has no
  /// head start, so that little is fetched before the first batch.
  void scout() {
    const std::uint64_t goal = 2 * given_ + (pass_->context->window.first == 0 ? 1U << 16U : 0U);
    const std::size_t known = announced_.size();
    while (pass_->counted && (scouted_blocks_ < 0 || (scouted_ < goal && announced_.size() < most_ahead))) {
      if (!scout_.advance()) break;
      ++scouted_blocks_;
      scouted_ += scout_.block().places.size();
      for (const ShardBlock::Part& part : scout_.block().parts) {
        if (!part.is_wanted() || is_announced_[part.turn]) continue;
        is_announced_[part.turn] = true;
        announced_.emplace_back(part.turn, part.first_wanted);
      }
    }
    if (announced_.size() > known) read_ahead();
  }

  Opened& use(std::size_t turn) {
    const auto found = opened_.find(turn);
    if (found != opened_.end() && found->second.in_use) return found->second;
    reserve_cursor(turn);
    if (found == opened_.end()) open_next();  // Shards are announced in the order in which they are used.
    Opened& shard = opened_.at(turn);
    shard.in_use = true;
    ++in_use_;
    used_cursors_ += pass_->at(turn).cursor_bytes;
    if (ahead_ > 0 && ahead_ < most_ahead && !shard.stream.has_lot()) ++ahead_;
    read_ahead();
    return shard;
  }

  void reserve_cursor(std::size_t turn) {
    const Shard& shard = pass_->at(turn);
    reserved_cursors_ = std::max(reserved_cursors_, used_cursors_ + shard.cursor_bytes);
    try {
      for_cursors_.cover(reserved_cursors_, 1);
    } catch (const Error&) {
      const std::size_t shards = std::min(pass_->strands, pass_->order.size());
      throw Error({shard.file}, {},
                  fmt::format("reading {} strands, whose decoders take {} each, needs more than the memory "
                              "limit of {}",
                              shards, size_text(static_cast<double>(shard.cursor_bytes)),
                              size_text(static_cast<double>(pass_->context->memory->limit()))),
                  "raise the limit, or give the source fewer strands");
    }
  }

  void open_next() {
    const auto [turn, first] = announced_.front();
    announced_.pop_front();
    reading_.push_back(&opened_.try_emplace(turn, *pass_, turn, first).first->second);
    open_cursors_ += pass_->at(turn).cursor_bytes;
  }

  /// Half of the feed's memory is for cursors that are opened ahead, and half for samples that wait.
  void read_ahead() {
    const std::size_t half = memory_share() / 2;
    while (!announced_.empty() && reading_.size() < pass_->strands + ahead_ &&
           open_cursors_ + pass_->at(announced_.front().first).cursor_bytes <= reserved_cursors_ + half)
      open_next();
    if (reading_.empty() || largest_ == 0) return;

    // A stream may pass its room by a lot and a sample, and has another lot in hand.
    const std::size_t each = half / reading_.size() / 2;
    const std::size_t for_next_block = last_block_bytes_ / std::max<std::size_t>(in_use_, 1) * 5 / 4;
    const std::size_t room =
        std::min(each - std::min(each, largest_), std::max<std::size_t>(for_next_block, 2U << 20U));
    for (Opened* shard : reading_) shard->stream.set_room(room);
  }

  /// The first shards come sooner if the next ones are not opened until now.
  void warm_up() {
    if (ahead_ > 0) return;
    ahead_ = std::clamp<std::size_t>(pass_->strands, 4, most_ahead);
    read_ahead();
  }

  /// False if the shard ends before that sample.
  bool await(Opened& shard, std::uint64_t number) {
    while (shard.stream.received() <= number) {
      const std::size_t largest = shard.stream.receive();
      if (largest == 0) return false;
      largest_ = std::max(largest_, largest);
      read_ahead();
    }
    return true;
  }

  void hold(Opened& shard, std::uint64_t end) {
    for (; shard.held < end && await(shard, shard.held); ++shard.held) {
      held_bytes_ += waiting_bytes(shard.stream[shard.held]);
      for_samples_.cover(held_bytes_, ++held_samples_);
    }
  }

  static void drop_before(Opened& shard, std::uint64_t number) {
    shard.stream.drop_before(number);
    shard.held = std::max(shard.held, number);
  }

  void close(Opened& shard) {
    shard.stream.close();
    std::erase(reading_, &shard);
    closed_.push_back(shard.turn);
    is_closed_[shard.turn] = true;
    --in_use_;
    used_cursors_ -= pass_->at(shard.turn).cursor_bytes;
    open_cursors_ -= pass_->at(shard.turn).cursor_bytes;
    warm_up();
    read_ahead();
  }

  void forget_closed() {
    for (const std::size_t turn : closed_) opened_.erase(turn);
    closed_.clear();
  }

  const ShardPass* pass_;
  ShardSchedule schedule_;
  bool seeking_ = true;
  std::vector<Opened*> parts_;  // For the parts of the block, or null.
  std::size_t places_ = 0;      // In the block.
  std::size_t next_ = 0;
  std::uint64_t given_ = 0;

  ShardSchedule scout_;
  std::int64_t scouted_blocks_ = 0;  // Beyond the block in hand.
  std::uint64_t scouted_ = 0;        // Places.
  std::vector<bool> is_announced_;
  std::deque<std::pair<std::size_t, std::uint64_t>> announced_;  // Turns, and the first samples wanted.

  Reservation for_samples_;
  std::size_t held_bytes_ = 0;
  std::size_t held_samples_ = 0;
  std::size_t last_block_bytes_ = 0;
  std::size_t largest_ = 0;  // Sample.
  Reservation for_cursors_;
  std::size_t open_cursors_ = 0;  // These three are bytes.
  std::size_t used_cursors_ = 0;
  std::size_t reserved_cursors_ = 0;

  std::map<std::size_t, Opened> opened_;
  std::vector<Opened*> reading_;     // Those that are not closed.
  std::vector<std::size_t> closed_;  // The block may still have samples of these turns.
  std::vector<bool> is_closed_ = std::vector<bool>(pass_->order.size());
  std::size_t in_use_ = 0;
  std::size_t ahead_ = 0;  // Shards to open beyond one for each strand. Each that comes late adds one.
};

}  // namespace

std::unique_ptr<ShardFeed> streaming_feed(const ShardPass& pass) {
  return std::make_unique<StreamingFeed>(pass);
}

}  // namespace millstream::detail
