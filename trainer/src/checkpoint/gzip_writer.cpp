// The formats are those of RFC 1951 and RFC 1952. Between calls, the file stands inside a block that uses
// deflate's fixed codes.

#include "gzip_writer.hpp"

#include <libdeflate.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace millstream::detail {
namespace {

constexpr std::string_view gzip_header("\x1F\x8B\x08\0\0\0\0\0\0\x03", 10);  // It has no time and no name.

// The three bits that open a block.
constexpr unsigned stored_block = 0b000;
constexpr unsigned coded_block = 0b010;
constexpr unsigned last_coded_block = 0b011;

constexpr unsigned end_of_block = 256;
constexpr unsigned shortest_match = 3;
constexpr unsigned longest_match = 258;
constexpr unsigned longest_match_symbol = 285;

struct FixedCode {
  unsigned bits = 0;  // In the order in which they are written.
  unsigned length = 0;
};

constexpr FixedCode fixed_code(unsigned symbol) {
  if (symbol < 144) return {0x30 + symbol, 8};
  if (symbol < 256) return {0x190 + symbol - 144, 9};
  return symbol < 280 ? FixedCode{symbol - 256, 7} : FixedCode{0xC0 + symbol - 280, 8};
}

constexpr auto fixed_codes = [] {
  std::array<FixedCode, longest_match_symbol + 1> codes{};
  for (unsigned symbol = 0; symbol < codes.size(); ++symbol) {
    const FixedCode code = fixed_code(symbol);
    codes[symbol].length = code.length;
    for (unsigned bit = 0; bit < code.length; ++bit)
      codes[symbol].bits = codes[symbol].bits << 1U | (code.bits >> bit & 1U);
  }
  return codes;
}();

constexpr std::array<char, 256> zero_bytes{};
constexpr std::string_view zero_stretch(zero_bytes.data(), zero_bytes.size());
constexpr std::string_view zero_word = zero_stretch.substr(0, 4);

std::size_t count_zeros(std::string_view bytes) {
  std::string_view rest = bytes;
  while (rest.starts_with(zero_stretch)) rest.remove_prefix(zero_stretch.size());
  while (rest.starts_with(zero_word)) rest.remove_prefix(zero_word.size());
  return bytes.size() - rest.size();
}

std::size_t count_until_zeros(std::string_view bytes) {
  std::string_view rest = bytes;
  while (rest.size() >= zero_word.size() && !rest.starts_with(zero_word))
    rest.remove_prefix(zero_word.size());
  return rest.size() < zero_word.size() ? bytes.size() : bytes.size() - rest.size();
}

/// Takes a time that grows with the number of ones in `count`, and not with `count`.
std::uint32_t crc_after_zeros(std::uint32_t crc, std::size_t count) {
  return crc32_combine(~crc, ~0U, static_cast<z_off_t>(count));
}

}  // namespace

GzipWriter::GzipWriter(std::size_t expected_bytes) {
  file_.reserve(expected_bytes + expected_bytes / 8);
  file_ += gzip_header;
  put_bits(coded_block, 3);
}

void GzipWriter::write(std::string_view bytes) {
  size_ += bytes.size();
  const char* unsummed = bytes.data();
  while (!bytes.empty()) {
    const std::size_t zeros = count_zeros(bytes);
    zeros_ += zeros;
    bytes.remove_prefix(zeros);
    if (const std::size_t unread = zeros & ~std::size_t{4095}; unread > 0) {
      crc_ = crc_after_zeros(libdeflate_crc32(crc_, unsummed, bytes.data() - unread - unsummed), unread);
      unsummed = bytes.data();
    }
    if (bytes.empty()) break;

    const std::size_t others = count_until_zeros(bytes);
    put_zeros();
    put_as_they_are(bytes.substr(0, others));
    bytes.remove_prefix(others);
  }
  if (unsummed != bytes.data()) crc_ = libdeflate_crc32(crc_, unsummed, bytes.data() - unsummed);
}

std::string GzipWriter::finish() && {
  put_zeros();
  put_symbol(end_of_block);
  put_bits(last_coded_block, 3);
  put_symbol(end_of_block);
  end_byte();
  put_bits(crc_, 32);
  put_bits(static_cast<std::uint32_t>(size_), 32);
  return std::move(file_);
}

/// A run is one zero, and then matches at a distance of one byte, whose code is five bits of 0.
void GzipWriter::put_zeros() {
  if (zeros_ == 0) return;
  put_symbol(0);
  std::size_t left = std::exchange(zeros_, 0) - 1;
  constexpr FixedCode longest = fixed_codes[longest_match_symbol];
  for (; left >= longest_match; left -= longest_match) put_bits(longest.bits, longest.length + 5);
  if (left < shortest_match) return put_as_they_are(zero_word.substr(0, left));

  const auto excess = static_cast<unsigned>(left - shortest_match);
  const unsigned extra_bits = std::bit_width(excess >> 3U);
  put_symbol(end_of_block + 1 + 4 * extra_bits + (excess >> extra_bits));
  put_bits(excess & ((1U << extra_bits) - 1), extra_bits + 5);
}

void GzipWriter::put_as_they_are(std::string_view bytes) {
  constexpr std::size_t worth_a_block = 64;  // Leaving the coded block and coming back costs about six bytes.
  while (bytes.size() >= worth_a_block) {
    const std::string_view part = bytes.substr(0, UINT16_MAX);
    put_symbol(end_of_block);
    put_bits(stored_block, 3);
    end_byte();
    const auto length = static_cast<std::uint32_t>(part.size());
    put_bits(~length << 16U | length, 32);
    file_ += part;
    put_bits(coded_block, 3);
    bytes.remove_prefix(part.size());
  }
  for (const char byte : bytes) put_symbol(static_cast<unsigned char>(byte));
}

void GzipWriter::put_symbol(unsigned symbol) {
  put_bits(fixed_codes[symbol].bits, fixed_codes[symbol].length);
}

void GzipWriter::put_bits(std::uint32_t bits, unsigned count) {
  bits_ |= std::uint64_t{bits} << bit_count_;
  bit_count_ += count;
  if (bit_count_ < 32) return;
  file_.append(reinterpret_cast<const char*>(&bits_), 4);
  bits_ >>= 32U;
  bit_count_ -= 32;
}

void GzipWriter::end_byte() {
  file_.append(reinterpret_cast<const char*>(&bits_), (bit_count_ + 7) / 8);
  bits_ = 0;
  bit_count_ = 0;
}

}  // namespace millstream::detail
