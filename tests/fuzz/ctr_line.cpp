// A click-through line means the same to the fast parser and the plain one, and after being written again.

#include <algorithm>

#include "ctr/ctr_text.hpp"
#include "harness.hpp"

namespace {

bool are_equal(const ms::CtrSample& a, const ms::CtrSample& b) {
  return std::ranges::equal(a.deep, b.deep) && std::ranges::equal(a.wide, b.wide) &&
         std::ranges::equal(a.values, b.values) && a.click == b.click;
}

}  // namespace

extern "C" int fuzz_ctr_line(const std::uint8_t* data, std::size_t size) {
  const std::string_view line = as_text(data, size);
  for (const ms::Clicks clicks : {ms::Clicks::binary, ms::Clicks::real, ms::Clicks::ignored}) {
    const ms::detail::CtrFile file{"", {.deep = 1000, .wide = INT32_MAX}, clicks};
    const auto parsed = [&](std::string_view text) {
      return unless_refused([&] { return file.parse(text); });
    };
    const auto fast = parsed(line);
    const auto plain = parsed(' ' + std::string(line));  // The fast parser takes no space at the start.
    expect(fast.has_value() == plain.has_value(), "both parsers take the line, or neither");
    if (!fast || !plain) continue;
    expect(are_equal(*fast, *plain), "both parsers give the same sample");
    expect(are_equal(*fast, file.parse(ms::detail::to_line(*fast, clicks))), "a written line reads back");
  }
  return 0;
}
