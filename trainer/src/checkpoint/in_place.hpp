#pragma once

#include <memory>
#include <string>

#include "millstream/model/scope.hpp"

namespace millstream::detail {

/// The values of a float32 variable, for use before it next changes. Only a GPU's are copied.
inline Tensor values_in_place(const Scope& scope, const std::string& name) {
  const Variable& variable = scope[name];
  if (scope.device() != Device::cpu()) return variable.read();
  return {{std::shared_ptr<const void>(), variable.data()}, variable.dtype(), variable.shape()};
}

}  // namespace millstream::detail
