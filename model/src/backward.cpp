#include "millstream/model/backward.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "millstream/model/operators.hpp"

namespace millstream {
namespace {

/// The operators that gradients flow through, in order. The results of the others join `constants`.
std::vector<Operator> differentiated(const Net& net, std::set<std::string>& constants) {
  std::vector<Operator> operators;
  for (const Operator& op : net.operators()) {
    if (std::ranges::all_of(op.inputs(),
                            [&](const Binding& in) { return constants.contains(in.variable); })) {
      for (const Binding& output : op.outputs()) constants.insert(output.variable);
    } else {
      operators.push_back(op);
    }
  }
  return operators;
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

}  // namespace

std::string gradient_name(const std::string& variable) { return variable + "@GRAD"; }

Net backward_net(const Net& forward, const std::string& loss, std::set<std::string> no_gradient) {
  const std::vector<Operator> operators = differentiated(forward.leading_to(loss), no_gradient);
  Terms terms;
  for (const Operator& op : operators) {
    for (const Binding& input : op.inputs()) {
      if (!no_gradient.contains(input.variable)) terms.expect(input.variable);
    }
  }

  Net backward;
  for (const Operator& op : std::views::reverse(operators)) {
    std::vector<std::string> of_outputs;
    for (const auto& [slot, variable] : op.outputs()) {
      const bool has_gradient = variable == loss || terms.any(variable);
      of_outputs.push_back(has_gradient ? gradient_name(variable) : variable + "@ZERO");
      if (!has_gradient) backward.add(ops::fill_zeros_like(variable, of_outputs.back()));
    }
    std::vector<std::string> of_inputs;
    for (const auto& [slot, variable] : op.inputs()) {
      of_inputs.push_back(terms.any(variable) ? terms.next(variable) : Operator::unwanted);
    }
    backward.add(op.gradient(of_outputs, of_inputs));
    terms.add_complete_sums(backward);
  }
  return backward;
}

}  // namespace millstream
