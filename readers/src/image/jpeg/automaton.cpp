#include "image/jpeg/automaton.hpp"

#include <algorithm>

#include "image/jpeg/block.hpp"

namespace millstream::detail::jpeg {
namespace {

/// The places of a block's coefficients in the order of the file, which goes to and fro along the diagonals.
constexpr std::array<std::uint8_t, 64> zigzag = [] {
  std::array<std::uint8_t, 64> places{};
  auto* next = places.begin();
  for (int diagonal = 0; diagonal < 15; ++diagonal) {
    for (int step = std::max(diagonal - 7, 0); step <= std::min(diagonal, 7); ++step)
      *next++ = diagonal % 2 == 1 ? place_of(step, diagonal - step) : place_of(diagonal - step, step);
  }
  return places;
}();

}  // namespace

void Automaton::assign(std::span<const Tables> unit) {
  std::array<Tables, most_blocks> padded{};
  std::ranges::copy(unit, padded.begin());
  if (padded == unit_) return;
  unit_ = padded;
  for (std::size_t block = 0; block < unit.size(); ++block) {
    const std::size_t start = block * block_states;
    const std::size_t following = (block + 1) % unit.size();
    for (std::size_t passed = 0; passed < block_states; ++passed) {
      const bool ended = passed >= zigzag.size();
      table[start + passed] = ended ? unit[following].dc : unit[block].ac;
      settled[start + passed] = ended ? following * block_states : start + passed;
      // As in libjpeg, a run that overshoots lands on the last coefficient. An end of block puts a zero
      // there.
      place[start + passed] = zigzag[std::clamp<std::size_t>(passed, 1, zigzag.size()) - 1];
      stride[start + passed] = ended ? sizeof(Block) : 0;
    }
    table[start] = unit[block].dc;
    place[start + spoilt] = 0;
  }
}

}  // namespace millstream::detail::jpeg
