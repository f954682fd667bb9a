#pragma once

#include <type_traits>
#include <vector>

#include "millstream/pipeline/tensor.hpp"

namespace millstream::detail {

/// Calls `function` with a zero of the type that `dtype` stands for.
template <class Function>
void with_element(DType dtype, const Function& function) {
  [&]<class... E>(ElementList<E...>) {
    ((dtype == dtype_of<E>() ? function(E()) : void()), ...);
  }(Elements());
}

template <Element E>
double as_number(E value) {
  return static_cast<double>(static_cast<std::conditional_t<std::is_class_v<E>, float, E>>(value));
}

/// The values of a tensor of any type.
template <class Number>
std::vector<Number> numbers_in(const Tensor& tensor) {
  std::vector<Number> numbers;
  numbers.reserve(tensor.size());
  with_element(tensor.dtype(), [&]<class E>(E) {
    for (const E value : tensor.values<E>()) numbers.push_back(static_cast<Number>(as_number(value)));
  });
  return numbers;
}

}  // namespace millstream::detail
