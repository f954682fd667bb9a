#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace millstream::detail {

/// Makes a gzip file in which only runs of zeros are compressed, at about the speed of memory. That suits
/// weights: trained floats barely shrink, while a hashed table may be nearly all zeros.
class GzipWriter {
 public:
  /// Reserves the memory for that much input, which costs nothing until it is written.
  explicit GzipWriter(std::size_t expected_bytes);

  /// Zeros are found in words of four bytes, counted from the start of `bytes`.
  void write(std::string_view bytes);
  std::string finish() &&;

 private:
  void put_zeros();
  void put_as_they_are(std::string_view bytes);
  void put_symbol(unsigned symbol);
  void put_bits(std::uint32_t bits, unsigned count);
  void end_byte();

  std::string file_;
  std::uint64_t bits_ = 0;  // Those that are not yet in `file_`.
  unsigned bit_count_ = 0;
  std::size_t zeros_ = 0;  // The run that the input ends in, which the next write may continue.
  std::uint32_t crc_ = 0;
  std::size_t size_ = 0;
};

}  // namespace millstream::detail
