#include "image/jpeg/scan_bits.hpp"

#include <algorithm>

#include "image/jpeg/avx2.hpp"
#include "image/jpeg/libjpeg.hpp"

HWY_BEFORE_NAMESPACE();
namespace millstream::detail::jpeg {
namespace {

using namespace avx2;

/// Copies up to the first 0xFF or the end, and returns how many bytes that was. It may write 32 more.
HWY_INLINE std::size_t copy_plain(const std::uint8_t* from, std::size_t size, std::uint8_t* to) {
  std::size_t done = 0;
  for (; done + sizeof(Bytes) <= size; done += sizeof(Bytes)) {
    const Bytes bytes = LoadU(u8, from + done);
    StoreU(bytes, u8, to + done);
    if (const auto found = FindFirstTrue(u8, bytes == Set(u8, 0xFF)); found >= 0) return done + found;
  }
  for (; done < size && from[done] != 0xFF; ++done) to[done] = from[done];
  return done;
}

std::optional<ScanBits> unstuffed(std::string_view scan, std::size_t intervals) {
  ScanBits bits;
  bits.bytes.reset(new std::uint8_t[scan.size() + ScanBits::padding]);  // NOLINT(modernize-make-unique)
  const auto* from = reinterpret_cast<const std::uint8_t*>(scan.data());
  const std::uint8_t* const end = from + scan.size();
  std::uint8_t* to = bits.bytes.get();
  while (bits.ends.size() < intervals) {
    const std::size_t plain = copy_plain(from, end - from, to);
    from += plain;
    to += plain;
    if (end - from < 2) return std::nullopt;
    const std::size_t marker = from[1];
    from += 2;
    if (marker == 0) {
      *to++ = 0xFF;
      continue;
    }
    const std::size_t number = bits.ends.size();
    if (marker != (number + 1 == intervals ? JPEG_EOI : JPEG_RST0 + number % 8)) return std::nullopt;
    bits.ends.push_back(8 * (to - bits.bytes.get()));
  }
  std::fill_n(to, ScanBits::padding, 0);
  return bits;
}

}  // namespace
}  // namespace millstream::detail::jpeg
HWY_AFTER_NAMESPACE();

namespace millstream::detail::jpeg {

std::optional<ScanBits> ScanBits::in(std::string_view scan, std::size_t intervals) {
  return unstuffed(scan, intervals);
}

}  // namespace millstream::detail::jpeg
