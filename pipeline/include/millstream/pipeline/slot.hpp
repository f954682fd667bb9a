#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "millstream/pipeline/error.hpp"

namespace millstream {

namespace detail {

/// What only some slots have to carry. It lies apart so that a tag stays small.
struct Notes {
  std::string file;                         ///< What the origin points at, unless the run keeps that name.
  std::uint64_t rows = 0;                   ///< The sound samples in the slot, if it is a group of them.
  std::vector<std::exception_ptr> skipped;  ///< The errors of samples that were left out on its way.
  bool group = false;                       ///< If not, the slot is one sample.
};

}  // namespace detail

/// The bookkeeping that travels with a sample from its source to the consumer.
struct Tag {
  std::uint64_t id = 0;      ///< Set by the source. The sample's random draws are keyed by `id` and `round`.
  std::uint64_t round = 0;   ///< Tells apart the visits of one pass to one sample, as under `repeat`.
  Origin origin;             ///< The file and line that errors name for the sample.
  std::exception_ptr error;  ///< The sample's error, once a stage has failed on it.
  std::shared_ptr<const detail::Notes> notes;  ///< Internal: keep it with the rest of the tag.
};

namespace detail {

/// A slot that still lies in its chunk or buffer, to be moved from there straight to its next place.
template <class T>
struct SlotRef {
  Tag& tag;
  std::optional<T>& value;
};

}  // namespace detail

/// One place in a stream: a sample with its Tag, or the error that replaced the sample. Sources and sequences
/// yield slots. A failed slot keeps its place, so the consumer meets the error in order and no other sample
/// moves.
template <class T>
struct Slot {
  // Not an aggregate: GCC 12 destroys aggregate temporaries twice inside co_yield.
  /// Makes a slot that holds `value`. To turn one sample into another, pass the tag of the first.
  Slot(Tag tag, std::optional<T> value) : tag(std::move(tag)), value(std::move(value)) {}
  /// Makes a failed slot, from a tag whose `error` is set.
  explicit Slot(Tag tag) : tag(std::move(tag)) {}
  /// Internal: moves a slot out of a chunk or a buffer.
  explicit Slot(detail::SlotRef<T> other) : tag(std::move(other.tag)), value(std::move(other.value)) {}

  /// The sample. Throws the slot's error if the slot has failed.
  T& get() {
    if (!value) std::rethrow_exception(tag.error);
    return *value;
  }

  Tag tag;
  std::optional<T> value;  ///< The sample, which is absent exactly when `tag.error` is set.
};

}  // namespace millstream
