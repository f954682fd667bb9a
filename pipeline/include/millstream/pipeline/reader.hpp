#pragma once

#include <concepts>
#include <memory>
#include <type_traits>
#include <utility>

#include "millstream/pipeline/run.hpp"

namespace millstream {

/// An immutable description of a stream of samples of type `T`, which is cheap to copy. A source makes a
/// reader, and each `|` adds a stage and gives a new reader. Samples are read only once it is opened, and it
/// may be opened any number of times, also at once.
///
///     auto squares = range(10) | map([](std::int64_t n) { return n * n; });
///     for (auto square : squares.open()) std::cout << square << '\n';
template <class T>
class Reader {
 public:
  using Sample = T;

  /// Internal: readers come from sources and stages.
  explicit Reader(detail::Chain chain) : node_(std::move(chain)) {}

  /// Starts one pass, or epoch, over the samples. What the pass delivers depends only on the data, the chain,
  /// and the options' seed and pass.
  [[nodiscard]] Run<T> open(const OpenOptions& options = {}) const {
    return Run<T>(detail::execute(node_, options));
  }

  /// A reader is not a range, because each loop needs the number of its pass. Loop over `open()`.
  void begin() const __attribute__((unavailable("loop over reader.open(), and not over the reader")));
  void end() const = delete;

  /// Internal: the chain's last stage, for the functions that add the next stage.
  friend const detail::Chain& node_of(const Reader& reader) { return reader.node_; }

 private:
  detail::Chain node_;
};

namespace detail {

template <class T>
constexpr bool is_reader = false;
template <class T>
constexpr bool is_reader<Reader<T>> = true;

/// A stage that is a template is not asked, since it has a better message of its own.
template <class Stage, class T>
concept PlainlyNoStage = (std::is_function_v<Stage> || requires { &Stage::operator(); }) &&
                         !std::invocable<const Stage&, const Reader<T>&>;

}  // namespace detail

/// Applies a stage to a reader, and returns the new reader. A stage is any callable from one reader to
/// another, so a function of yours that adds several stages is a stage too.
template <class T, class Stage>
[[nodiscard]] auto operator|(const Reader<T>& reader, const Stage& stage) {
  static_assert(!detail::is_reader<Stage>, "|: a source must start a chain; chain, zip and mix join readers");
  static_assert(
      !detail::PlainlyNoStage<Stage, T>,
      "|: a stage needs its parentheses, as in shuffle(), and a function of a sample goes in map()");
  return stage(reader);
}

}  // namespace millstream
