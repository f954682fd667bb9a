#pragma once

#include <array>
#include <cstdint>

#include "image/jpeg/libjpeg.hpp"

namespace millstream::detail::jpeg {

/// What to do about a Huffman code and the bits of the value that follows it, packed for one load.
class Symbol {
 public:
  /// The advance that ends a block, from any AC coefficient.
  static constexpr unsigned end_of_block = 63;

  Symbol() = default;
  constexpr Symbol(unsigned length, unsigned advance, unsigned bias)
      : packed_(advance << 24U | length << 16U | (bias & 0xFFFFU)) {}

  /// Of the code and the value together, in bits.
  unsigned length() const { return packed_ >> 16U & 63U; }
  /// One more than the number of zeros that come before the coefficient.
  unsigned advance() const { return packed_ >> 24U; }
  /// The coefficient, given bits that start with the code at their top.
  std::int16_t value(std::uint64_t bits) const {
    return static_cast<std::int16_t>((bits >> (-(packed_ >> 16U) & 63U)) + packed_);
  }

  bool operator==(const Symbol&) const = default;

 private:
  std::uint32_t packed_;
};

/// Finds the symbol with which some bits start. The first bit of a value is its sign, so with that bit and
/// the code in the index, the coefficient is all the symbol's bits plus a constant.
class CodeTable {
 public:
  /// It is longer than any bits that a decoder holds.
  static constexpr Symbol unknown{63, 0, 0};

  /// False if libjpeg would refuse the codes. Costs only a comparison if the table has them already.
  bool assign(const JHUFF_TBL& codes, bool is_dc);

  /// `unknown` for the few codes that are too long for the index.
  Symbol look_up(std::uint64_t bits) const { return symbols_[bits >> (64 - index_bits)]; }
  /// For bits that `look_up` does not know. `unknown` if they start with no code at all.
  Symbol search(std::uint64_t bits) const;

 private:
  static constexpr unsigned index_bits = 11;
  static constexpr unsigned longest_code = 16;

  bool build();
  Symbol symbol_of(unsigned code, unsigned length, bool negative) const;

  std::array<Symbol, 1U << index_bits> symbols_;
  /// For each length, the first code past those of that length.
  std::array<unsigned, longest_code + 1> ends_{};
  /// For each length, what turns a code into its place in the file's list.
  std::array<unsigned, longest_code + 1> offsets_{};
  JHUFF_TBL codes_{};
  bool is_dc_ = false;
  bool is_built_ = false;
};

inline Symbol CodeTable::symbol_of(unsigned code, unsigned length, bool negative) const {
  const unsigned listed = codes_.huffval[code + offsets_[length]];
  const unsigned zeros = listed >> 4U;
  const unsigned size = listed & 15U;
  const bool ends_block = !is_dc_ && size == 0 && zeros != 15;
  const unsigned lowered_by = (code << size) + (negative ? (1U << size) - 1 : 0);
  return {length + size, ends_block ? Symbol::end_of_block : zeros + 1, -lowered_by};
}

inline Symbol CodeTable::search(std::uint64_t bits) const {
  unsigned length = index_bits;
  for (unsigned tried = index_bits; tried <= longest_code; ++tried)
    length += bits >> (64 - tried) >= ends_[tried] ? 1 : 0;
  if (length > longest_code) return unknown;
  return symbol_of(bits >> (64 - length), length, bits << length >> 63U == 0);
}

}  // namespace millstream::detail::jpeg
