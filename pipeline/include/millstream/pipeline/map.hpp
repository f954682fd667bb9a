#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include "millstream/pipeline/detail/boxed.hpp"
#include "millstream/pipeline/reader.hpp"

namespace millstream {
namespace detail {

template <class T, class Result, class Body>
std::shared_ptr<Chunk> map_chunk(const void* body, const std::string& name, Chunk& chunk, MapCall& call) {
  std::shared_ptr<Chunk> mapped = ChunkOf<Result>::make(call.size);
  auto& samples = static_cast<ChunkOf<T>&>(chunk).values;
  auto& results = static_cast<ChunkOf<Result>&>(*mapped).values;
  std::size_t bytes = 0;
  for (std::size_t i = 0; call.goes_on(i, bytes); ++i) {
    std::optional<T>& sample = samples[i];
    std::optional<Result>& result = results.emplace_back();
    if (!sample) continue;
    Tag& tag = chunk.tags[i];
    try {
      bytes += bytes_of(result.emplace((*static_cast<const Body*>(body))(*sample, tag, call.context)));
    } catch (...) {
      result.reset();
      tag.error = blame(tag.origin, name);
    }
    if constexpr (!std::is_trivially_destructible_v<T>) sample.reset();
  }
  mapped->bytes = bytes;
  return mapped;
}

/// Adds a map that calls `body(T&, const Tag&, const Context&)` on each sample.
template <class T, class Body>
auto add_map(const Reader<T>& reader, NodeHead&& head, Body body, MapNode&& map = {}) {
  using Result = std::decay_t<std::invoke_result_t<const Body&, T&, const Tag&, const Context&>>;
  constexpr Makeup makeup = makeup_of<Result>();
  head.makeup = makeup;
  if constexpr (makeup.refers) head.key = key_at<Result>;
  return Reader<Result>(map_chain(std::move(head), std::move(map), node_of(reader),
                                  {boxed(std::move(body)), map_chunk<T, Result, Body>}));
}

template <class F, class Sample>
concept Mapper = std::invocable<const F&, Sample> || std::invocable<const F&, Sample, Random&>;

}  // namespace detail

/// Replaces each sample by `function(sample)` or `function(sample, random)`, in a stage with the given
/// options. Give a version if a disk cache follows, and set `blocking` if the function mostly waits. The
/// function runs on many threads at once, and its result must depend on its arguments alone.
///
///     urls | map({.name = "fetch", .blocking = Blocking::always}, fetch)
template <class F>
auto map(StageOptions options, F function) {
  if (options.name.empty()) options.name = "map";
  return [options = std::move(options),
          box = detail::boxed(std::move(function))]<class T>(const Reader<T>& reader) {
    using Sample = std::conditional_t<detail::Mapper<F, T&&>, T&&, T&>;
    static_assert(detail::Mapper<F, Sample>,
                  "map: the function must take the reader's whole sample, which is the T above, and may not "
                  "be mutable");
    constexpr bool draws = !std::invocable<const F&, Sample>;
    using Call = std::conditional_t<draws, std::invoke_result<const F&, Sample, Random&>,
                                    std::invoke_result<const F&, Sample>>;
    static_assert(!std::is_void_v<typename Call::type>, "map: the function must return the new sample");

    return detail::add_map(reader, {options.name, options.version, options.blocking, draws},
                           [box](T& sample, const Tag& tag, const detail::Context& context) {
                             const F& function = *static_cast<const F*>(box.get());
                             if constexpr (draws) {
                               Random random = context.random(tag);
                               return std::invoke(function, static_cast<Sample>(sample), random);
                             } else {
                               return std::invoke(function, static_cast<Sample>(sample));
                             }
                           });
  };
}

/// Replaces each sample by `function(sample)` or `function(sample, random)`, in a stage that errors and
/// profiles call `name`. The function runs on many threads at once, and its result must depend on its
/// arguments alone.
///
///     numbers | map("jitter", [](double x, Random& random) { return x + random.normal(); })
template <detail::Name Name, class F>
auto map(const Name& name, F function) {
  return map(StageOptions{.name = std::string(name)}, std::move(function));
}

/// Replaces each sample by `function(sample)`, and keeps the order. The function may change its sample or
/// move from it. An exception from the function becomes that sample's error.
///
/// The function runs on many threads at once, so it may not be `mutable`, and its result must depend on its
/// arguments alone. For random numbers, give it a second parameter of the type `Random&`, whose draws follow
/// from the seed, the pass and the sample.
///
///     range(10) | map([](std::int64_t n) { return n * n; })
template <class F>
auto map(F function) {
  return map(StageOptions(), std::move(function));
}

}  // namespace millstream
