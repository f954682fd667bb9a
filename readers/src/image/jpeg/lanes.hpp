#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "image/jpeg/automaton.hpp"
#include "image/jpeg/block.hpp"

namespace millstream::detail::jpeg {

/// Decodes Huffman codes into whole coded units, in four stretches of a scan at once.
///
/// Each symbol tells where the next one starts, so one stretch alone leaves most of a core waiting. Only the
/// first lane knows where a unit starts. The others guess, and decode nonsense until they fall into step,
/// which Huffman codes do within some dozens of bytes. A lane's work counts from the point at which the lane
/// before it arrives at the same bit in the same state. If that never happens, the work is dropped.
///
/// A block with an invalid code gets `spoilt_dc`. Every other DC term is the difference that the file has.
class Lanes {
 public:
  static constexpr std::size_t count = 4;
  static constexpr std::int16_t spoilt_dc = 0x4000;
  /// What a round should aim at, so that its blocks stay in the second-level cache.
  static constexpr std::size_t blocks_in_round = 1600;

  /// Positions are in bits.
  struct Round {
    const Automaton* automaton = nullptr;
    const std::uint8_t* bytes = nullptr;
    std::size_t blocks_in_unit = 0;
    /// The start of a unit.
    std::size_t start = 0;
    /// No unit that goes past this is given.
    std::size_t end = 0;
    /// How many units are wanted, and a guess at their bits. There may come more or fewer.
    std::size_t units = 0;
    std::size_t bits = 0;
  };

  struct Result {
    /// Whole units, in the order of the scan. They are valid until the next round.
    std::array<std::span<Block>, count> runs;
    /// Where the next unit starts. It is past the round's end if the bits ran out inside a unit.
    std::size_t position = 0;
  };

  Result decode(const Round& round);

  /// A point that a lane has passed between two symbols.
  struct Mark {
    std::size_t position;
    std::size_t state;
    Block* block;
  };

  struct Lane {
    /// All are zero, except for the first `used`.
    std::vector<Block> blocks;
    std::size_t used = 0;
    std::vector<Mark> marks;
  };

 private:
  std::array<Lane, count> lanes_;
};

}  // namespace millstream::detail::jpeg
