#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "millstream/readers/detail/map_part.hpp"
#include "millstream/readers/example.hpp"
#include "millstream/readers/image.hpp"
#include "millstream/readers/label_dictionary.hpp"

namespace millstream {
namespace detail {

template <class T>
inline constexpr bool has_text_label = false;
template <class Input>
inline constexpr bool has_text_label<Example<Input, std::string>> = true;

template <class Input>
using Encoded = Example<Input, std::vector<std::int32_t>>;

template <class Input>
Reader<Encoded<Input>> add_encode(const Reader<Example<Input, std::string>>& examples,
                                  const LabelDictionary& dictionary) {
  return examples | map({"encode_label", version_of(dictionary.text())},
                        [dictionary](Example<Input, std::string>&& example) {
                          return Encoded<Input>{std::move(example.input), dictionary.encode(example.label)};
                        });
}
extern template Reader<Encoded<Image>> add_encode(const Reader<Example<Image, std::string>>&,
                                                  const LabelDictionary&);

}  // namespace detail

/// A stage that turns each text label into a `std::vector<std::int32_t>` of the dictionary's ids. A sample is
/// an `Example` with a `std::string` label, or a `Record` with the text in `field`. A symbol that the
/// dictionary lacks gets the id of `<unk>`. In a batch, the ids are a ragged column.
///
///     words | encode_label(LabelDictionary::build(words))
inline auto encode_label(LabelDictionary dictionary, std::string field = "label") {
  return [dictionary = std::move(dictionary), field = std::move(field)]<class T>(const Reader<T>& reader) {
    if constexpr (std::same_as<T, Record>) {
      return detail::map_part<std::string>(
          reader, field, {"encode_label", detail::version_of(dictionary.text())},
          [dictionary](const std::string& text) { return dictionary.encode(text); });
    } else {
      static_assert(detail::has_text_label<T>,
                    "encode_label: it needs samples whose label is a std::string, as label_list gives, and "
                    "comes before batch");
      detail::expect_no_field("encode_label", field, "label");
      return detail::add_encode(reader, dictionary);
    }
  };
}

}  // namespace millstream
