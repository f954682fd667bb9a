#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "millstream/pipeline/sequence.hpp"

namespace millstream {

/// Makes the slots of a source: it numbers them, and gives each its origin.
template <class T>
class Source {
 public:
  Source(detail::Context& context, std::string name) : context_(&context), name_(std::move(name)) {}

  /// The slots that follow come from `file`.
  void begin_file(std::string file) { file_ = context_->begin_file(std::move(file)); }

  /// A slot with the sample that `make()` returns, or with the error that it throws.
  template <class Make>
  Slot<T> slot(std::uint64_t line, const Make& make) {
    Tag tag{.id = next_id_++, .round = context_->round, .origin = {file_, line}};
    std::optional<T> sample;
    try {
      sample.emplace(make());
    } catch (...) {
      tag.error = detail::blame(tag.origin, name_);
    }
    return {std::move(tag), std::move(sample)};
  }

 private:
  detail::Context* context_;
  std::string name_;
  std::string_view file_;
  std::uint64_t next_id_ = 0;
};

/// The start of a chain. `body` is a coroutine that takes a Source<T>; see `range` for a short one.
template <class T, class Body>
Reader<T> source(std::string name, Body body) {
  auto start = [name, body = std::move(body)](detail::Context& context, std::span<detail::Port>) {
    return body(Source<T>(context, name));
  };
  return Reader<T>({.name = std::move(name), .start = std::move(start)});
}

/// The numbers from 0 to count - 1.
inline Reader<std::int64_t> range(std::int64_t count) {
  detail::require(count >= 0, "range: the count must not be negative");
  return source<std::int64_t>("range", [count](Source<std::int64_t> source) -> Sequence<std::int64_t> {
    source.begin_file("range");
    for (std::int64_t n = 0; n < count; ++n) co_yield source.slot(n + 1, [n] { return n; });
  });
}

/// Copies of samples that are already in memory.
template <class T>
Reader<T> items(std::vector<T> samples) {
  auto shared = std::make_shared<const std::vector<T>>(std::move(samples));
  return source<T>("items", [shared](Source<T> source) -> Sequence<T> {
    source.begin_file("items");
    for (std::size_t i = 0; i < shared->size(); ++i)
      co_yield source.slot(i + 1, [&] { return (*shared)[i]; });
  });
}

}  // namespace millstream
