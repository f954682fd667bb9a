#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include "millstream/pipeline/reader.hpp"

namespace millstream {
namespace detail {

/// Adds `node` to `reader` as a map that calls `body(T&, const Tag&, const Context&)` on each sample.
template <class T, class Body>
auto add_map(const Reader<T>& reader, Node node, Body body) {
  using Result = std::decay_t<std::invoke_result_t<const Body&, T&, const Tag&, const Context&>>;
  static_assert(!std::is_void_v<Result>, "map: the function must return the new sample");

  node.inputs = {node_of(reader)};
  node.apply = [name = node.name, body = std::move(body)](const std::shared_ptr<Chunk>& chunk,
                                                          MapCall& call) {
    auto& samples = static_cast<ChunkOf<T>&>(*chunk).values;
    auto results = std::make_shared<ChunkOf<Result>>();
    results->values.reserve(samples.size());
    for (std::size_t i = 0; call.goes_on(i, results->bytes); ++i) {
      std::optional<T>& sample = samples[i];
      std::optional<Result>& result = results->values.emplace_back();
      if (!sample) continue;
      Tag& tag = chunk->tags[i];
      try {
        results->bytes += bytes_of(result.emplace(body(*sample, tag, call.context)));
      } catch (...) {
        result.reset();
        tag.error = blame(tag.origin, name);
      }
      sample.reset();
    }
    return results;
  };
  return Reader<Result>(chain_of<Result>(std::move(node)));
}

template <class F, class Sample>
concept Mapper = std::invocable<const F&, Sample> || std::invocable<const F&, Sample, Random&>;

}  // namespace detail

/// Replaces each sample by `function(sample)`, or by `function(sample, random)` if it takes a Random&.
/// The function runs on many threads at once and must depend on its arguments alone. What it throws
/// becomes that sample's error.
///
///     reader | map("jitter", [](double x, Random& random) { return x + random.normal(); })
///     urls | map({.name = "fetch", .blocking = Blocking::always}, fetch)
template <class F>
auto map(StageOptions options, F function) {
  if (options.name.empty()) options.name = "map";
  return [options = std::move(options),
          function = std::make_shared<const F>(std::move(function))]<class T>(const Reader<T>& reader) {
    using Sample = std::conditional_t<detail::Mapper<F, T&&>, T&&, T&>;
    static_assert(detail::Mapper<F, Sample>,
                  "map: the function must take the reader's sample, and may not be mutable");
    constexpr bool draws = !std::invocable<const F&, Sample>;

    detail::Node node = detail::node_for(options);
    node.random = draws;
    return detail::add_map(reader, std::move(node),
                           [function](T& sample, const Tag& tag, const detail::Context& context) {
                             if constexpr (draws) {
                               Random random = context.random(tag);
                               return std::invoke(*function, static_cast<Sample>(sample), random);
                             } else {
                               return std::invoke(*function, static_cast<Sample>(sample));
                             }
                           });
  };
}

template <detail::Name Name, class F>
auto map(const Name& name, F function) {
  return map(StageOptions{.name = std::string(name)}, std::move(function));
}

template <class F>
auto map(F function) {
  return map(StageOptions(), std::move(function));
}

}  // namespace millstream
