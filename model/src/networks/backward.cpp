#include "millstream/model/backward.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "millstream/model/operators.hpp"

namespace millstream {
namespace {

/// Whether a gradient flows through each operator: to a variable that needs one, and from the loss. Results
/// that are made of constants alone join `constants`.
std::vector<bool> differentiated(std::span<const Operator> operators, const std::string& loss,
                                 std::set<std::string>& constants) {
  const auto is_constant = [&](const Binding& binding) { return constants.contains(binding.variable); };
  for (const Operator& op : operators) {
    if (!std::ranges::all_of(op.inputs(), is_constant)) continue;
    for (const Binding& output : op.outputs()) constants.insert(output.variable);
  }

  std::vector<bool> flows(operators.size());
  std::set<std::string> reached{loss};
  for (std::size_t i = operators.size(); i-- > 0;) {
    flows[i] = std::ranges::any_of(operators[i].outputs(), [&](const Binding& out) {
      return reached.contains(out.variable) && !is_constant(out);
    });
    if (!flows[i]) continue;
    for (const Binding& input : operators[i].inputs()) reached.insert(input.variable);
  }
  return flows;
}

/// Each use of a variable writes a term of its gradient. One term is the gradient; several are summed.
class Terms {
 public:
  void expect(const std::string& variable) { ++expected_[variable]; }
  bool any(const std::string& variable) const { return expected_.contains(variable); }

  std::string next(const std::string& variable) {
    if (expected_.at(variable) == 1) return gradient_name(variable);
    std::vector<std::string>& terms = written_[variable];
    return terms.emplace_back(fmt::format("{}@RENAME@{}", gradient_name(variable), terms.size()));
  }

  void add_complete_sums(Net& net) {
    std::erase_if(written_, [&](const auto& entry) {
      const auto& [variable, terms] = entry;
      if (terms.size() < expected_.at(variable)) return false;
      net.add(ops::add(terms, gradient_name(variable)));
      return true;
    });
  }

 private:
  std::map<std::string, std::size_t> expected_;
  std::map<std::string, std::vector<std::string>> written_;
};

void add_gradient(const Operator& op, const std::string& loss, Terms& terms, Net& backward) {
  std::vector<std::string> of_outputs;
  for (const Binding& output : op.outputs()) {
    const std::string& variable = output.variable;
    const bool has_gradient = variable == loss || terms.any(variable);
    of_outputs.push_back(has_gradient ? gradient_name(variable) : variable + "@ZERO");
    if (!has_gradient) backward.add(ops::fill_zeros_like(variable, of_outputs.back()));
  }
  std::vector<std::string> of_inputs;
  for (const Binding& input : op.inputs())
    of_inputs.push_back(terms.any(input.variable) ? terms.next(input.variable) : Operator::unwanted);
  backward.add(op.gradient(of_outputs, of_inputs));
  terms.add_complete_sums(backward);
}

}  // namespace

std::string gradient_name(const std::string& variable) { return variable + "@GRAD"; }

Net backward_net(const Net& forward, const std::string& loss, std::set<std::string> no_gradient) {
  const std::span<const Operator> operators = forward.operators();
  const std::vector<bool> flows = differentiated(operators, loss, no_gradient);
  Terms terms;
  for (std::size_t i = 0; i < operators.size(); ++i) {
    for (const Binding& input : operators[i].inputs()) {
      if (flows[i] && !no_gradient.contains(input.variable)) terms.expect(input.variable);
    }
  }

  Net backward("@GENERATED_BACKWARD@");
  for (std::size_t i = operators.size(); i-- > 0;) {
    if (flows[i]) {
      add_gradient(operators[i], loss, terms, backward);
    } else {
      backward.add(detail::no_operator());
    }
  }
  return backward;
}

}  // namespace millstream
