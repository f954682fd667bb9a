#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <type_traits>
#include <utility>

#include "millstream/pipeline/sequence.hpp"

namespace millstream {

struct SourceOptions {
  /// These two, and `blocking`, are as in StageOptions.
  std::string name;
  std::string version;
  /// The file that origins name; by default, `name`.
  std::string file;
  /// A hash of what the source lists, so that a position from other data is refused.
  std::function<std::uint64_t()> fingerprint;
  Blocking blocking = Blocking::never;
};

namespace detail {

/// Before release 13, GCC destroys the members of an aggregate temporary twice if it is part of a co_yield.
#if defined(__clang__) || __GNUC__ >= 13
template <class T>
concept unsafe_in_co_yield = false;
#else
template <class T>
concept unsafe_in_co_yield = std::is_aggregate_v<T> && !std::is_trivially_destructible_v<T>;
#endif

}  // namespace detail

/// Makes the slots of a source: it numbers them, and gives each its origin.
template <class T>
class Source {
 public:
  Source(detail::Context& context, const SourceOptions& options) : context_(&context), name_(options.name) {
    begin_file(options.file.empty() ? options.name : options.file);
  }

  /// The slots that follow come from `file`. The run keeps each such name to its end.
  void begin_file(std::string file) { file_ = context_->begin_file(std::move(file)); }

  /// A slot with the sample that `make()` returns, or with the error that it throws.
  template <class Make>
  Slot<T> slot(std::uint64_t line, const Make& make) {
    return fill({file_, line}, make);
  }

  /// The same for a sample that is a whole file, whose name goes when the sample does.
  template <class Make>
  Slot<T> file_slot(std::string file, const Make& make) {
    auto notes = std::make_shared<const detail::Notes>(detail::Notes{std::move(file)});
    Slot<T> slot = fill({notes->file}, make);
    slot.tag.notes = std::move(notes);
    return slot;
  }

  /// A slot with the sample made of `parts`, whose line is its number. The parts are the members of a plain
  /// struct, the arguments of a constructor, or a whole sample.
  template <class... Parts>
    requires std::constructible_from<T, Parts...>
  Slot<T> emplace(Parts&&... parts) {
    return slot(next_id_ + 1, [&] { return T(std::forward<Parts>(parts)...); });
  }

  /// A slot with `sample`, whose line is its number.
  Slot<T> slot(const T& sample) { return emplace(sample); }
  Slot<T> slot(T&& sample) { return emplace(std::move(sample)); }
  [[deprecated(
      "GCC 12 destroys a struct twice if braces make it inside co_yield; write co_yield out.emplace(a, b)")]]
  Slot<T> slot(T&& sample)
    requires detail::unsafe_in_co_yield<T>
  {
    return emplace(std::move(sample));
  }

  /// Fires when no more samples are wanted. A source that waits should then give up.
  std::stop_token stop() const { return context_->stop; }

  // For our own sources.
  friend const detail::Context& context_of(const Source& source) { return *source.context_; }
  friend void set_next_id(Source& source, std::uint64_t id) { source.next_id_ = id; }

 private:
  template <class Make>
  Slot<T> fill(Origin origin, const Make& make) {
    Slot<T> slot(Tag{next_id_++, context_->window.round, origin});
    try {
      slot.value.emplace(make());
    } catch (...) {
      slot.tag.error = detail::blame(origin, name_);
    }
    return slot;
  }

  detail::Context* context_;
  std::string name_;
  std::string_view file_;
  std::uint64_t next_id_ = 0;
};

namespace detail {

/// `data` need not repeat the file and the fingerprint of `options`.
template <class T, class Body>
Reader<T> add_source(const SourceOptions& options, Body body, SourceData data = {}, SourceNode source = {}) {
  data.file = options.file;
  data.fingerprint = options.fingerprint;
  source.data = std::make_shared<const SourceData>(std::move(data));
  const auto make = [&source](NodeHead&& head, BoundStart start) {
    return source_chain(std::move(head), std::move(source), std::move(start));
  };
  return serial_stage({options.name, options.version, options.blocking}, make, std::move(body),
                      [options](Context& context, std::span<Port>) { return Source<T>(context, options); });
}

}  // namespace detail

/// The start of a chain, from a generator. `body` is a coroutine that takes a Source<T> and then, if it wants
/// one, a Random. It starts anew for each pass.
///
///     source<Row>("powers", [](Source<Row> out) -> Sequence<Row> {
///       for (int n = 1; n < 1000; n *= 2) co_yield out.emplace(std::to_string(n), n);
///     });
template <class T, class Body>
Reader<T> source(const SourceOptions& options, Body body) {
  return detail::add_source<T>(options, std::move(body));
}

template <class T, detail::Name Name, class Body>
Reader<T> source(const Name& name, Body body) {
  return source<T>(SourceOptions{.name = std::string(name)}, std::move(body));
}

}  // namespace millstream
