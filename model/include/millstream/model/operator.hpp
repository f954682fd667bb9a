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

/// What an operator knows of the training or inference step in which it runs.
struct Step {
  bool training = false;    ///< Whether dropout applies, and batch norm uses the batch's statistics.
  std::int64_t number = 1;  ///< The number of the update, counted from 1.
  double rate_factor = 1;   ///< The schedule's factor on the learning rate.
};

/// Ties one of an operator's arguments to a variable.
struct Binding {
  std::string slot;        ///< The operator's name for the argument, such as "X".
  std::string variable;    ///< The variable's name in the scope.
  Role role = Role::data;  ///< What the operator uses an input for.
};

/// One computation on named variables, such as a matrix product. An operator holds no values and never
/// changes. The functions in `millstream::ops` make operators.
class Operator {
 public:
  /// Joins an implementation to its variables. Call a function in `millstream::ops` instead.
  Operator(std::string type, std::vector<Binding> inputs, std::vector<Binding> outputs,
           std::shared_ptr<const detail::Operation> operation, const Attributes& attributes = {});

  /// The kind of operator, such as "mul" or "conv2d".
  const std::string& type() const { return type_; }
  /// The settings that the operator runs with. A gradient operator has the settings of its forward operator.
  const Attributes& attributes() const { return attributes_; }
  std::span<const Binding> inputs() const { return inputs_; }
  std::span<const Binding> outputs() const { return outputs_; }

  /// Creates the outputs in `scope` and gives them their shapes, without computing them. Throws
  /// std::invalid_argument if the inputs do not fit the operator.
  void infer_shapes(Scope& scope) const;
  /// Computes the outputs in `scope`. Their shapes are inferred on every call, so batches may differ in size.
  void run(Scope& scope, const Step& step = {}) const;

  /// Makes the gradient operator, whose type is `<type>_grad`. It reads the gradients of this operator's
  /// outputs from the variables `of_outputs`, and writes the gradients of its inputs to the variables
  /// `of_inputs`.
  Operator gradient(const std::vector<std::string>& of_outputs,
                    const std::vector<std::string>& of_inputs) const;
  /// Stands in `gradient` for the name of an input's gradient that need not be computed.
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

/// Describes an operator on one line, as in `Op(mul), inputs:{X[pixel], Y[fc.w]}, outputs:{Out[fc.out]}.`
std::string to_string(const Operator& op);

/// A list of operators that run in order. A `Network` has one net for its forward pass, and one for its
/// backward pass.
class Net {
 public:
  Net() = default;
  /// Makes an empty net, whose `type` is only a name for printing.
  explicit Net(std::string type) : type_(std::move(type)) {}

  /// Appends an operator.
  void add(Operator op) { operators_.push_back(std::move(op)); }
  std::span<const Operator> operators() const { return operators_; }
  /// The name under which the net is printed.
  const std::string& type() const { return type_; }
  /// The variables that the net reads before any of its operators writes them.
  std::set<std::string> inputs() const;
  /// The variables that any of the net's operators writes.
  std::set<std::string> outputs() const;

  /// Creates and shapes every operator's outputs in `scope`, without computing them. Throws
  /// std::invalid_argument if an operator's inputs do not fit.
  void infer_shapes(Scope& scope) const;
  /// Runs the operators in order. On a GPU, parameter updates that do not depend on one another share one
  /// kernel launch.
  void run(Scope& scope, const Step& step = {}) const;
  /// Returns a net of only the operators that `variable` depends on.
  Net leading_to(const std::string& variable) const;
  /// Whether any operator has `variable` as an input.
  bool reads(const std::string& variable) const;

 private:
  std::string type_ = "plain_net";
  std::vector<Operator> operators_;
};

/// Describes a net, with a line for its inputs and outputs and an indented line for each operator.
std::string to_string(const Net& net);

/// Lists a net's inputs and outputs, each with its shape in `scope`.
std::string describe_variables(const Net& net, const Scope& scope);

}  // namespace millstream
