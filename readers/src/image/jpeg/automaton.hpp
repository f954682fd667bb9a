#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "image/jpeg/code_table.hpp"

namespace millstream::detail::jpeg {

/// The course of a scan through the blocks of a coded unit and their coefficients, as tables, so that a
/// decoder needs no branch at the end of a block.
///
/// A state is 128 times the block's number in its unit, plus how many of its coefficients have been passed.
/// From 64 on, the block has ended.
struct Automaton {
  static constexpr std::size_t most_blocks = 6;
  static constexpr std::size_t block_states = 128;
  /// No symbol advances this far. It ends the block, and overwrites its DC term.
  static constexpr std::size_t spoilt = block_states - 1;

  struct Tables {
    const CodeTable* dc = nullptr;
    const CodeTable* ac = nullptr;

    bool operator==(const Tables&) const = default;
  };

  /// Takes the tables of each block of a unit. Costs only a comparison if they are the same as before.
  void assign(std::span<const Tables> unit);

  template <class T>
  using ByState = std::array<T, most_blocks * block_states>;

  /// For the next symbol.
  ByState<const CodeTable*> table;
  /// What the next symbol advances from: the state itself, or the start of the next block.
  ByState<std::size_t> settled;
  /// Where in its block the coefficient that led to the state belongs.
  ByState<std::uint8_t> place;
  /// The size of a block if it has ended, and otherwise 0.
  ByState<std::size_t> stride;

 private:
  std::array<Tables, most_blocks> unit_{};
};

}  // namespace millstream::detail::jpeg
