#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "millstream/model/attributes.hpp"
#include "millstream/model/scope.hpp"

namespace millstream {
namespace detail {
class Operation;
class UpdateQueue;
}  // namespace detail

/// What an operator may know of the step that it runs in.
struct Step {
  bool training = false;
  std::int64_t number = 1;  ///< Counts updates, from 1.
  double rate_factor = 1;   ///< The schedule's multiplier for learning rates.
};

/// An operator's name for an argument, and the variable that it stands for.
struct Binding {
  std::string slot;
  std::string variable;
  Role role = Role::data;
};

/// An immutable step of computation on named variables. Those in operators.hpp make them.
class Operator {
 public:
  Operator(std::string type, std::vector<Binding> inputs, std::vector<Binding> outputs,
           std::shared_ptr<const detail::Operation> operation, const Attributes& attributes = {});

  const std::string& type() const { return type_; }
  /// The settings that the operator runs with. A gradient operator has those of its forward one.
  const Attributes& attributes() const { return attributes_; }
  std::span<const Binding> inputs() const { return inputs_; }
  std::span<const Binding> outputs() const { return outputs_; }

  /// Creates and shapes the outputs. Throws std::invalid_argument if the inputs do not fit.
  void infer_shapes(Scope& scope) const;
  /// Infers shapes, so that each batch may have its own, and computes the outputs.
  void run(Scope& scope, const Step& step = {}) const;

  /// The operator "<type>_grad". It reads one gradient variable for each of this one's outputs, and
  /// writes one for each input; `unwanted` in place of a name spares it that work.
  Operator gradient(const std::vector<std::string>& of_outputs,
                    const std::vector<std::string>& of_inputs) const;
  static constexpr const char* unwanted = "@EMPTY@";

 private:
  friend detail::UpdateQueue;

  std::string type_;
  std::vector<Binding> inputs_;
  std::vector<Binding> outputs_;
  std::shared_ptr<const detail::Operation> operation_;
  Attributes attributes_;
  bool is_gradient_ = false;
};

namespace detail {
/// "@NOP@", which stands in a backward net for an operator that no gradient flows through.
Operator no_operator();
}  // namespace detail

/// "Op(mul), inputs:{X[pixel], Y[fc.w]}, outputs:{Out[fc.out]}."
std::string to_string(const Operator& op);

/// Operators that run in order.
class Net {
 public:
  Net() = default;
  explicit Net(std::string type) : type_(std::move(type)) {}

  void add(Operator op) { operators_.push_back(std::move(op)); }
  std::span<const Operator> operators() const { return operators_; }
  const std::string& type() const { return type_; }
  /// The variables that are read before any of its operators writes them.
  std::set<std::string> inputs() const;
  std::set<std::string> outputs() const;

  void infer_shapes(Scope& scope) const;
  /// On a GPU, updates of parameters that do not depend on one another are one launch.
  void run(Scope& scope, const Step& step = {}) const;
  /// Only the operators that `variable` depends on.
  Net leading_to(const std::string& variable) const;
  bool reads(const std::string& variable) const;

 private:
  std::string type_ = "plain_net";
  std::vector<Operator> operators_;
};

/// A line for the net, as if it were an operator, and an indented one for each of its operators.
std::string to_string(const Net& net);
/// The net's inputs and outputs, each with its shape in `scope`.
std::string describe_variables(const Net& net, const Scope& scope);

}  // namespace millstream
