#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "millstream/readers/example.hpp"
#include "millstream/readers/label_dictionary.hpp"

namespace millstream {
namespace detail {

template <class T>
inline constexpr bool has_text_label = false;
template <class Input>
inline constexpr bool has_text_label<Example<Input, std::string>> = true;

}  // namespace detail

/// Turns the text label of each Example into a vector of int32 ids.
///
///     words | encode_label(LabelDictionary::build(words))
inline auto encode_label(LabelDictionary dictionary) {
  return [dictionary = std::move(dictionary)]<class T>(const Reader<T>& reader) {
    static_assert(detail::has_text_label<T>, "encode_label: the samples must be Example<Input, std::string>");
    using Encoded = Example<decltype(T::input), std::vector<std::int32_t>>;
    return reader | map({"encode_label", detail::version_of(dictionary.text())}, [dictionary](T&& example) {
             return Encoded{std::move(example.input), dictionary.encode(example.label)};
           });
  };
}

}  // namespace millstream
