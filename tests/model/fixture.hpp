#pragma once

#include <vector>

#include "millstream/model/backward.hpp"
#include "millstream/model/operators.hpp"
#include "millstream/pipeline/random.hpp"
#include "support/support.hpp"

namespace ops = ms::ops;

/// A scope, and short ways to fill and read it.
class ScopeTest : public testing::Test {
 public:
  template <ms::Element E = float>
  void set(const std::string& name, const ms::Shape& shape, std::vector<E> values) {
    scope.create(name).assign(ms::Tensor::from(std::move(values), shape));
  }

  std::vector<float> randomize(const std::string& name, const ms::Shape& shape) {
    std::vector<float> values(ms::size_of(shape));
    for (float& value : values) value = static_cast<float>(random.uniform(-1, 1));
    set(name, shape, values);
    return values;
  }

  std::vector<float> get(const std::string& name) const {
    return to_vector(scope[name].read().values<float>());
  }

  ms::Scope scope;
  ms::Random random{1};
};

inline auto near(const std::vector<float>& expected, float tolerance = 1e-4F) {
  return testing::Pointwise(testing::FloatNear(tolerance), expected);
}
