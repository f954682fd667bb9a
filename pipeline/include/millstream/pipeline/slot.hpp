#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <utility>

#include "millstream/pipeline/error.hpp"

namespace millstream {

/// What travels with a sample from its source to the consumer.
struct Tag {
  std::uint64_t id = 0;     ///< Given by the source. With `round`, it keys the sample's random draws.
  std::uint64_t round = 0;  ///< Tells apart the times that one pass visits one id.
  Origin origin;
  std::exception_ptr error;  ///< Set once a stage has failed on the sample.
};

/// A place in the stream: a sample, or the error that replaced it. A failed slot keeps its place, so
/// the consumer meets the error in order and no other sample moves.
template <class T>
struct Slot {
  // Not an aggregate: GCC 12 destroys aggregate temporaries twice inside co_yield.
  Slot(Tag tag, std::optional<T> value) : tag(std::move(tag)), value(std::move(value)) {}

  /// The sample; throws the slot's error if it has one.
  T& get() {
    if (!value) std::rethrow_exception(tag.error);
    return *value;
  }

  Tag tag;
  std::optional<T> value;  ///< Empty exactly when `tag.error` is set.
};

}  // namespace millstream
