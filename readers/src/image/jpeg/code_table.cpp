#include "image/jpeg/code_table.hpp"

#include <algorithm>
#include <span>

namespace millstream::detail::jpeg {

bool CodeTable::assign(const JHUFF_TBL& codes, bool is_dc) {
  if (is_built_ && is_dc == is_dc_ && std::ranges::equal(codes.bits, codes_.bits) &&
      std::ranges::equal(codes.huffval, codes_.huffval)) {
    return true;
  }
  codes_ = codes;
  is_dc_ = is_dc;
  is_built_ = build();
  return is_built_;
}

bool CodeTable::build() {
  auto* next = symbols_.begin();
  unsigned code = 0;
  unsigned count = 0;
  for (unsigned length = 1; length <= longest_code; ++length, code *= 2) {
    offsets_[length] = count - code;
    ends_[length] = code + codes_.bits[length];
    count += codes_.bits[length];  // libjpeg has checked that there are at most 256.
    if (ends_[length] >= 1U << length) return false;
    for (; length < index_bits && code < ends_[length]; ++code) {
      const unsigned half = 1U << (index_bits - 1 - length);
      next = std::fill_n(next, half, symbol_of(code, length, true));
      next = std::fill_n(next, half, symbol_of(code, length, false));
    }
    code = ends_[length];
  }
  std::fill(next, symbols_.end(), unknown);
  return !is_dc_ || std::ranges::all_of(std::span(codes_.huffval, count), [](int size) { return size < 16; });
}

}  // namespace millstream::detail::jpeg
