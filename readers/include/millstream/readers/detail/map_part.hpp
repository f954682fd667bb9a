#pragma once

#include <concepts>
#include <string>
#include <string_view>
#include <typeinfo>
#include <utility>

#include "millstream/pipeline/detail/map_field.hpp"
#include "millstream/readers/example.hpp"
#include "millstream/readers/image.hpp"

// One way to write a stage for a plain sample, the input of an Example, and a field of a Record.
namespace millstream::detail {

/// The field that file and image stages work on, unless they are given another.
inline constexpr const char* image_field = "image";

/// What a record holds is checked for each sample.
template <class Input>
inline constexpr bool holds<Record, Input> = true;

/// The version of a stage that works on `field`.
std::string version_on(const std::string& field, const std::string& version);

/// For samples that are not records. Throws std::invalid_argument if the stage was given a field.
void expect_no_field(const std::string& stage, const std::string& field, const char* usual = image_field);

/// Moves a stage's input out of a field. Throws an Error that names the field if it holds something else.
template <class Input>
Input input_in(FieldValue& value, std::string_view field) {
  auto* held = value.get_if<Input>();
  if (held == nullptr) refuse_field(field, value, type_name(typeid(Input)));
  return std::move(*held);
}

/// It also takes a tensor of pixels.
template <>
Image input_in<Image>(FieldValue& value, std::string_view field);

/// Replaces the Input of each sample by `function(input)`, or by `function(input, random)`.
template <class Input, class T, class F>
auto map_part(const Reader<T>& reader, const std::string& field, StageOptions stage, F function) {
  if constexpr (std::same_as<T, Record>) {
    constexpr bool draws = !std::invocable<const F&, Input>;
    stage.version = version_on(field, stage.version);
    return map_field(reader, field, stage, draws,
                     [field, function = std::move(function)](FieldValue& value, Random& random) {
                       if constexpr (draws) {
                         value = function(input_in<Input>(value, field), random);
                       } else {
                         value = function(input_in<Input>(value, field));
                       }
                     });
  } else {
    expect_no_field(stage.name, field);
    return map_input(reader, std::move(stage), std::move(function));
  }
}

}  // namespace millstream::detail
