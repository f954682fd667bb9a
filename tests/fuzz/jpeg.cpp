// With or without the fast path, any part of any JPEG must have the same pixels, or the same error. The input
// is a file, and then six bytes that choose the part.

#include <utility>
#include <vector>

#include "harness.hpp"
#include "image/codecs/codecs.hpp"

namespace {

using ms::detail::JpegPath;

constexpr std::size_t choices = 6;

/// A start and a size. Choices of zero give the whole.
std::pair<int, int> stretch_of(int stored, int reduction, int before, int after) {
  const int pixels = (stored + reduction - 1) / reduction;
  const int start = pixels * before / 256;
  return {start, pixels - start - (pixels - start) * after / 256};
}

ms::detail::jpeg::Part chosen_part(const std::uint8_t* choice, ms::detail::Extent stored) {
  if (stored.width * stored.height > 1 << 19) throw ms::Error("it would take too long");
  const int reduction = 1 << choice[0] % 4;
  const auto [x, width] = stretch_of(stored.width, reduction, choice[1], choice[2]);
  const auto [y, height] = stretch_of(stored.height, reduction, choice[3], choice[4]);
  return {choice[5] % 4 == 3 ? ms::Color::gray : ms::Color::rgb, reduction, {x, y, width, height}};
}

std::pair<ms::Image, std::string> outcome_of(std::string_view file, const std::uint8_t* choice,
                                             JpegPath path) try {
  const auto part_for = [choice](ms::detail::Extent stored) { return chosen_part(choice, stored); };
  return {ms::detail::decode_jpeg_part(file, part_for, path).image, ""};
} catch (const ms::Error& error) {
  return {{}, error.what()};
}

}  // namespace

extern "C" int fuzz_jpeg(const std::uint8_t* data, std::size_t size) {
  if (size <= choices) return 0;
  // A copy ends where the file does, so reading past it is noticed.
  const std::vector<std::uint8_t> copy(data, data + size - choices);
  const std::string_view file = as_text(copy.data(), copy.size());
  const auto fast = outcome_of(file, data + file.size(), JpegPath::fast);
  const auto plain = outcome_of(file, data + file.size(), JpegPath::libjpeg);
  expect(fast.second == plain.second, "both paths give the same verdict");
  expect(fast.first == plain.first, "both paths give the same pixels");
  return 0;
}
