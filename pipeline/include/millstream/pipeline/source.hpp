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

/// The options of `source` and `indexed`.
struct SourceOptions {
  /// The source's name in errors and profiles. It is also part of a position.
  std::string name;
  /// Any text, which you change whenever the source's code gives other samples. That invalidates stored
  /// positions.
  std::string version;
  /// The file that the samples' origins and errors name. If this is empty, they use `name`.
  std::string file;
  /// Returns a hash of the data that the source lists, so that a position from other data is refused.
  std::function<std::uint64_t()> fingerprint;
  /// Whether the source waits for storage, a network or a process, and so should not occupy a core.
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

/// Makes the slots that the coroutine of a `source` yields. It numbers the samples, and gives each its
/// Origin.
template <class T>
class Source {
 public:
  /// Internal: the engine makes the Source that a coroutine receives.
  Source(detail::Context& context, const SourceOptions& options) : context_(&context), name_(options.name) {
    begin_file(options.file.empty() ? options.name : options.file);
  }

  /// Names `file` as the origin of the slots that follow. The run keeps every such name until it ends, so use
  /// `file_slot` if each sample is a file of its own.
  void begin_file(std::string file) { file_ = context_->begin_file(std::move(file)); }

  /// Makes a slot for the sample that `make()` returns, from `line` of the current file. If `make` throws,
  /// the slot holds that error, and the sample can be skipped.
  template <class Make>
  Slot<T> slot(std::uint64_t line, const Make& make) {
    return fill({file_, line}, make);
  }

  /// Makes a slot for a sample that is a whole file, with the result of `make()` or the error that it throws.
  /// The file's name is freed with the slot.
  template <class Make>
  Slot<T> file_slot(std::string file, const Make& make) {
    auto notes = std::make_shared<const detail::Notes>(detail::Notes{std::move(file)});
    Slot<T> slot = fill({notes->file}, make);
    slot.tag.notes = std::move(notes);
    return slot;
  }

  /// Makes a slot for a sample from `parts`, which are the members of a plain struct, the arguments of a
  /// constructor, or a whole sample. The origin's line is the sample's number, from 1.
  template <class... Parts>
    requires std::constructible_from<T, Parts...>
  Slot<T> emplace(Parts&&... parts) {
    return slot(next_id_ + 1, [&] { return T(std::forward<Parts>(parts)...); });
  }

  /// Makes a slot for a copy of `sample`. The origin's line is the sample's number, from 1.
  Slot<T> slot(const T& sample) { return emplace(sample); }
  /// Makes a slot by moving from `sample`. The origin's line is the sample's number, from 1.
  Slot<T> slot(T&& sample) { return emplace(std::move(sample)); }
  /// Makes a slot from a plain struct, with a compiler warning: GCC 12 destroys a struct's members twice if
  /// braces make the struct inside a `co_yield`. Use `emplace` instead. Example, File and FileBytes have
  /// constructors, and are safe anywhere.
  [[deprecated(
      "GCC 12 destroys a struct twice if braces make it inside co_yield; write co_yield out.emplace(a, b)")]]
  Slot<T> slot(T&& sample)
    requires detail::unsafe_in_co_yield<T>
  {
    return emplace(std::move(sample));
  }

  /// A token on which a stop is requested once no more samples are wanted. A source that is waiting should
  /// then give up.
  std::stop_token stop() const { return context_->stop; }

  /// Internal: the state of the run, for the built-in sources.
  friend const detail::Context& context_of(const Source& source) { return *source.context_; }
  /// Internal: sets the number of the next sample, for the built-in sources that seek.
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

/// Makes a reader from a generator of your own, with options such as a fingerprint of its data. `body` is a
/// coroutine that takes a `Source<T>`, optionally followed by a Random, and returns a `Sequence<T>`. It
/// starts anew for each pass, and must yield the same samples again when a run resumes.
template <class T, class Body>
Reader<T> source(const SourceOptions& options, Body body) {
  return detail::add_source<T>(options, std::move(body));
}

/// Makes a reader from a generator of your own. `body` is a coroutine that takes a `Source<T>`, optionally
/// followed by a Random, and returns a `Sequence<T>`. It starts anew for each pass, and must yield the same
/// samples again when a run resumes. It runs on one thread, so leave costly work to a later `map`.
///
///     source<Row>("powers", [](Source<Row> out) -> Sequence<Row> {
///       for (int n = 1; n < 1000; n *= 2) co_yield out.emplace(std::to_string(n), n);
///     });
template <class T, detail::Name Name, class Body>
Reader<T> source(const Name& name, Body body) {
  return source<T>(SourceOptions{.name = std::string(name)}, std::move(body));
}

}  // namespace millstream
