#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "millstream/pipeline/sequence.hpp"

namespace millstream {

/// When a `mix` ends.
enum class Until : std::uint8_t {
  /// The mix ends when all its readers have. Every sample comes once, so the proportions shift near the end.
  all_end,
  /// The mix ends when any of its readers does. The proportions hold throughout, and samples are left over.
  first_ends
};

namespace detail {

/// The version of a mix. Throws std::invalid_argument unless each reader has a weight above 0.
std::string checked_mix(std::size_t readers, std::span<const double> weights, Until until);
/// An index, with a chance in proportion to its weight. Some weight must be above 0.
std::size_t draw_by_weight(std::span<const double> weights, Random& random);

}  // namespace detail

/// Draws each sample from one of a vector of readers, with a probability in proportion to the reader's
/// weight. Throws `std::invalid_argument` unless every reader has one finite weight above 0.
template <class T>
Reader<T> mix(const std::vector<Reader<T>>& readers, std::vector<double> weights,
              Until until = Until::all_end) {
  auto body = [weights, until](std::vector<Input<T>> inputs, Random random) -> Sequence<T> {
    std::vector<double> live = weights;
    for (std::size_t left = inputs.size(); left > 0;) {
      const std::size_t branch = detail::draw_by_weight(live, random);
      if (auto slot = co_await inputs[branch]) {
        slot->tag.id = detail::derived(slot->tag.id, branch);
        co_yield std::move(*slot);
      } else {
        live[branch] = 0;
        left = until == Until::all_end ? left - 1 : 0;
      }
    }
  };
  return detail::add_sequence({.name = "mix", .version = detail::checked_mix(readers.size(), weights, until)},
                              {.keeps_samples = true}, body, readers);
}

/// Draws each sample from one of the readers, with a probability in proportion to the reader's weight. Throws
/// `std::invalid_argument` unless every reader has one finite weight above 0.
///
///     mix({real | repeat(), rendered}, {1, 3}, Until::first_ends)
template <class T>
Reader<T> mix(std::initializer_list<Reader<T>> readers, std::vector<double> weights,
              Until until = Until::all_end) {
  return mix(std::vector<Reader<T>>(readers), std::move(weights), until);
}

}  // namespace millstream
