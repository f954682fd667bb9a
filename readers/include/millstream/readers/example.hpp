#pragma once

#include <concepts>
#include <cstddef>
#include <string>
#include <utility>

#include "millstream/pipeline/columns.hpp"
#include "millstream/pipeline/map.hpp"

namespace millstream {

/// An input with its label. Image stages work on the input and label stages on the label.
template <class Input, class Label>
struct Example {
  Input input;
  Label label;

  std::size_t bytes() const { return detail::bytes_of(input) + detail::bytes_of(label); }
  bool operator==(const Example&) const = default;
};

/// The input's columns, then "label": dense for a number, ragged for text or a vector.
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

/// Whether T is an Input, or an Example of one.
template <class T, class Input>
inline constexpr bool holds = std::same_as<T, Input>;
template <class Input, class Label>
inline constexpr bool holds<Example<Input, Label>, Input> = true;

/// Maps the samples or, if they are Examples, their inputs.
template <class Input, class F>
auto map_input(const Reader<Input>& reader, std::string name, F function) {
  return reader | map(std::move(name), std::move(function));
}

template <class Input, class Label, class F>
auto map_input(const Reader<Example<Input, Label>>& reader, std::string name, F function) {
  return reader | map(std::move(name), [function = std::move(function)](Example<Input, Label>&& example) {
           using Result = std::invoke_result_t<const F&, Input>;
           return Example<Result, Label>{function(std::move(example.input)), std::move(example.label)};
         });
}

}  // namespace detail
}  // namespace millstream
