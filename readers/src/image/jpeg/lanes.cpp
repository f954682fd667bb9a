#include "image/jpeg/lanes.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "image/jpeg/avx2.hpp"

// No vectors are used here, but the shifts of BMI2 come with that target.
HWY_BEFORE_NAMESPACE();
namespace millstream::detail::jpeg {
namespace {

using Lane = Lanes::Lane;
using Mark = Lanes::Mark;
using Round = Lanes::Round;

/// With less for each lane, falling into step costs more than the lanes gain.
constexpr std::size_t least_stretch = std::size_t{8} * 48;
/// Flat parts of a picture have several times the average number of blocks in their bits.
constexpr std::size_t lane_blocks = 3 * Lanes::blocks_in_round / Lanes::count;

constexpr std::size_t symbols_per_refill = 5;
constexpr std::size_t refills_per_mark = 8;
/// What a lane may write past a mark: the blocks up to the next one, or the rest of a unit. One invalid code
/// can be a whole block.
constexpr std::size_t overrun = symbols_per_refill * refills_per_mark + Automaton::most_blocks;

/// A lane at work, small enough for registers.
class Cursor {
 public:
  HWY_INLINE Cursor(const Round& round, const Mark& mark)
      : bits_(std::uint64_t{1} << mark.position % 8),
        byte_(round.bytes + mark.position / 8),
        state_(mark.state),
        block_(mark.block) {}

  HWY_INLINE Mark mark(const Round& round) const {
    return {8 * static_cast<std::size_t>(byte_ - round.bytes) + __builtin_ctzll(bits_), state_, block_};
  }

  /// Afterwards there are at least 56 bits, which hold any one symbol.
  HWY_INLINE void refill() {
    const unsigned used = __builtin_ctzll(bits_);
    byte_ += used / 8;
    std::memcpy(&bits_, byte_, sizeof(bits_));
    bits_ = (__builtin_bswap64(bits_) | 1U) << used % 8;
  }

  /// Decodes one symbol. Its only branch is for the rare symbol that is long, or that the bits do not hold.
  template <bool refilled>
  HWY_INLINE void step(const Automaton& automaton) {
    Symbol symbol = automaton.table[state_]->look_up(bits_);
    std::uint64_t rest = bits_ << symbol.length();
    // Just after a refill, the closing bit may be so low that even `unknown` would not shift it out.
    if (refilled ? symbol == CodeTable::unknown : rest == 0) [[unlikely]] {
      refill();
      symbol = long_symbol(automaton);
      rest = bits_ << symbol.length();
    }
    state_ = automaton.settled[state_] + symbol.advance();
    block_->values[automaton.place[state_]] = symbol.value(bits_);
    block_ = reinterpret_cast<Block*>(reinterpret_cast<std::byte*>(block_) + automaton.stride[state_]);
    bits_ = rest;
  }

  HWY_INLINE bool is_between_units(const Automaton& automaton) const {
    return automaton.settled[state_] == 0;
  }

  /// Goes on to the end of a unit, by one symbol at least.
  HWY_INLINE void decode_unit(const Automaton& automaton) {
    while (true) {
      refill();
      step<true>(automaton);
      if (is_between_units(automaton)) return;
#pragma GCC unroll 8
      for (std::size_t i = 1; i < symbols_per_refill; ++i) {
        step<false>(automaton);
        if (is_between_units(automaton)) return;
      }
    }
  }

 private:
  HWY_INLINE Symbol long_symbol(const Automaton& automaton) const {
    const CodeTable& table = *automaton.table[state_];
    Symbol symbol = table.look_up(bits_);
    if (symbol == CodeTable::unknown) symbol = table.search(bits_);
    if (symbol != CodeTable::unknown) return symbol;
    const unsigned passed = automaton.settled[state_] % Automaton::block_states;
    return {16, static_cast<unsigned>(Automaton::spoilt) - passed,
            Lanes::spoilt_dc - static_cast<unsigned>(bits_ >> 48U)};
  }

  /// The next bits of the scan, from the top. They are closed by a one, whose place tells how many have been
  /// used since `byte_`.
  std::uint64_t bits_;
  const std::uint8_t* byte_;
  std::size_t state_;
  Block* block_;
};

bool is_full(const Lane& lane, const Mark& mark) { return mark.block >= &lane.blocks[lane_blocks]; }

template <class... Cursors>
HWY_INLINE void advance_together(const Automaton& automaton, Cursors&... cursors) {
#pragma GCC unroll 1
  for (std::size_t i = 0; i < refills_per_mark; ++i) {
    (cursors.refill(), ...);
    (cursors.template step<true>(automaton), ...);
#pragma GCC unroll 8
    for (std::size_t k = 1; k < symbols_per_refill; ++k) (cursors.template step<false>(automaton), ...);
  }
}

/// Takes every lane from its last mark to its next.
template <std::size_t... lane>
HWY_NOINLINE std::array<Mark, Lanes::count> next_marks(const Round& round, std::span<const Lane> lanes,
                                                       std::index_sequence<lane...>) {
  std::array cursors{Cursor(round, lanes[lane].marks.back())...};
  advance_together(*round.automaton, cursors[lane]...);
  return {cursors[lane].mark(round)...};
}

/// Runs all lanes until each has covered its stretch or can go no further. One that is done early goes on
/// into the next stretch, or else repeats its last steps, since that costs less than a loop for fewer lanes.
void race(const Round& round, std::span<Lane> lanes) {
  const std::size_t stretch = round.bits / Lanes::count;
  for (std::size_t i = 0; i < Lanes::count; ++i)
    lanes[i].marks.assign(1, {round.start + i * stretch, 0, lanes[i].blocks.data()});
  for (bool done = false; !done;) {
    const auto marks = next_marks(round, lanes, std::make_index_sequence<Lanes::count>());
    done = true;
    for (std::size_t i = 0; i < Lanes::count; ++i) {
      lanes[i].used = marks[i].block - lanes[i].blocks.data() + 1;
      if (marks[i].position > round.end || is_full(lanes[i], marks[i])) continue;
      lanes[i].marks.push_back(marks[i]);
      done &= marks[i].position >= round.start + (i + 1) * stretch;
    }
  }
}

/// Takes a lane on from `at` until it is at one of the marks of `other`, which it returns. Null if it passes
/// them all, or fills up.
const Mark* meet(const Round& round, const Lane& lane, Mark& at, const Lane& other) {
  const Automaton& automaton = *round.automaton;
  Cursor cursor(round, at);
  auto mark = std::ranges::lower_bound(other.marks, at.position, {}, &Mark::position);
  while (mark != other.marks.end() && !is_full(lane, at)) {
    if (at.position < mark->position) {
      cursor.refill();
      cursor.step<true>(automaton);
      at = cursor.mark(round);
    } else if (at.position == mark->position &&
               automaton.settled[at.state] == automaton.settled[mark->state]) {
      return &*mark;
    } else {
      ++mark;
    }
  }
  return nullptr;
}

void decode_unit(const Round& round, Mark& at) {
  Cursor cursor(round, at);
  cursor.decode_unit(*round.automaton);
  at = cursor.mark(round);
}

/// Finishes the unit that a lane is in, and returns its units from `first` on that lie within the bits.
std::span<Block> finish(const Round& round, Lane& lane, Block* first, Mark& at) {
  if (round.automaton->settled[at.state] != 0) decode_unit(round, at);
  lane.used = std::max<std::size_t>(lane.used, at.block - lane.blocks.data());
  Block* last = at.position > round.end ? at.block - round.blocks_in_unit : at.block;
  return {first, std::max(first, last)};
}

Lanes::Result decode_alone(const Round& round, Lane& lane) {
  Mark at{round.start, 0, lane.blocks.data()};
  for (std::size_t unit = 0; unit < round.units && at.position <= round.end && !is_full(lane, at); ++unit)
    decode_unit(round, at);
  const std::span<Block> run = finish(round, lane, lane.blocks.data(), at);
  return {{run}, at.position};
}

/// Follows the true course of the scan from the first lane through those that it meets.
Lanes::Result join(const Round& round, std::span<Lane> lanes) {
  Lanes::Result result;
  std::size_t current = 0;
  Block* first = lanes[0].blocks.data();
  Mark at = lanes[0].marks.back();
  for (std::size_t next = 1; next < Lanes::count; ++next) {
    const Mark* met = meet(round, lanes[current], at, lanes[next]);
    if (met == nullptr) continue;
    result.runs[current] = finish(round, lanes[current], first, at);
    // The unit in which they met is whole only in the earlier lane.
    const std::size_t state = round.automaton->settled[met->state];
    first = met->block + (state == 0 ? 0 : round.blocks_in_unit - state / Automaton::block_states);
    current = next;
    at = lanes[next].marks.back();
  }
  result.runs[current] = finish(round, lanes[current], first, at);
  result.position = at.position;
  return result;
}

}  // namespace
}  // namespace millstream::detail::jpeg
HWY_AFTER_NAMESPACE();

namespace millstream::detail::jpeg {

Lanes::Result Lanes::decode(const Round& round) {
  for (Lane& lane : lanes_) {
    lane.blocks.resize(lane_blocks + overrun);
    std::memset(lane.blocks.data(), 0, std::exchange(lane.used, 0) * sizeof(Block));
  }
  if (round.bits < count * least_stretch) return decode_alone(round, lanes_[0]);
  race(round, lanes_);
  return join(round, lanes_);
}

}  // namespace millstream::detail::jpeg
