#pragma once

#include <concepts>
#include <string>
#include <utility>

#include "millstream/pipeline/record.hpp"
#include "millstream/readers/example.hpp"

namespace millstream {
namespace detail {

template <class T>
Record record_of(T sample, const std::string& input, const std::string& /*label*/) {
  Record record;
  record.set(input, std::move(sample));
  return record;
}

template <class Input, class Label>
Record record_of(Example<Input, Label> example, const std::string& input, const std::string& label) {
  Record record;
  record.reserve(2);
  record.set(input, std::move(example.input));
  record.set(label, std::move(example.label));
  return record;
}

}  // namespace detail

/// A stage that turns each `Example` into a `Record` with the fields that `input` and `label` name. Any other
/// sample becomes a record with the one field `input`. A record is larger than the sample that it replaces,
/// so shuffle before this stage.
///
///     class_folders("photos") | shuffle() | to_record() | decode_image()
inline auto to_record(std::string input = "image", std::string label = "label") {
  detail::require(input != label, "to_record: the two fields need different names");
  return [input = std::move(input), label = std::move(label)]<class T>(const Reader<T>& reader) {
    static_assert(!std::same_as<T, Record>, "to_record: the samples are records already");
    return reader |
           map({.name = "to_record", .version = detail::version_of(input, label)},
               [input, label](T&& sample) { return detail::record_of(std::move(sample), input, label); });
  };
}

}  // namespace millstream
