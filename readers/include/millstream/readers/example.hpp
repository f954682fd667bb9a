#pragma once

#include <concepts>
#include <cstddef>
#include <string>
#include <utility>

#include "millstream/pipeline/columns.hpp"
#include "millstream/pipeline/map.hpp"

namespace millstream {

/// A sample that is an input with its label, such as an image file with its class. File and image stages
/// replace the input and keep the label, and `encode_label` does the reverse.
template <class Input, class Label>
struct Example {
  // Not an aggregate: GCC 12 destroys aggregate temporaries twice inside co_yield.
  Example() = default;
  explicit Example(Input input) : input(std::move(input)) {}
  Example(Input input, Label label) : input(std::move(input)), label(std::move(label)) {}

  Input input{};
  Label label{};

  bool operator==(const Example&) const = default;
};

/// Lists the members of an `Example`, so that the memory limit can count it and a disk cache can store it.
template <class Input, class Label>
auto fields(Example<Input, Label>& example) {
  return std::tie(example.input, example.label);
}

/// Adds an `Example` to a batch as the columns of its input and then the column `label`, which is dense for a
/// number and ragged for a text or a vector.
template <Batchable Input, class Label>
  requires Element<Label> || Element<detail::ElementOf<Label>>
void columns(const Example<Input, Label>& example, Columns& out) {
  columns(example.input, out);
  if constexpr (Element<Label>) {
    out.dense("label", example.label);
  } else {
    out.ragged("label", example.label);
  }
}

namespace detail {

template <class Input, class Label>
inline constexpr bool packs_whole<Example<Input, Label>> = packs_whole<Input> && packs_whole<Label>;

/// Whether T is an Input, or an Example of one.
template <class T, class Input>
inline constexpr bool holds = std::same_as<T, Input>;
template <class Input, class Label>
inline constexpr bool holds<Example<Input, Label>, Input> = true;

/// Maps the samples or, if they are Examples, their inputs. `function` may take a Random& too.
template <class Input, class F>
auto map_input(const Reader<Input>& reader, StageOptions options, F function) {
  return reader | map(std::move(options), std::move(function));
}

template <class Input, class Label, class F>
auto map_input(const Reader<Example<Input, Label>>& reader, StageOptions options, F function) {
  auto on_example =
      [function = std::move(function)]<class... Draws>(Example<Input, Label>&& example, Draws&... random)
    requires std::invocable<const F&, Input, Draws&...>
  {
    using Result = std::invoke_result_t<const F&, Input, Draws&...>;
    return Example<Result, Label>{function(std::move(example.input), random...), std::move(example.label)};
  };
  return reader | map(std::move(options), std::move(on_example));
}

}  // namespace detail
}  // namespace millstream
