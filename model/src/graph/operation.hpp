#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "kernels/backend.hpp"
#include "millstream/model/operator.hpp"

namespace millstream::detail {

/// The variables of one run of an operator or of its gradient, by position.
class Call {
 public:
  Call(const Operator& op, const Operation& operation, bool is_gradient, Scope& scope, const Step& step);

  std::size_t input_count() const { return inputs_.size(); }
  Variable& in(std::size_t index) const { return (*scope_)[inputs_[index].variable]; }
  Variable& out(std::size_t index = 0) const { return scope_->create(outputs_[index].variable); }

  const Variable& out_gradient(std::size_t index = 0) const;
  bool wants_gradient(std::size_t input) const;
  /// An unwanted one may still be written, for the operator's own use.
  Variable& in_gradient(std::size_t index) const;

  /// Working memory of this operator alone. Its gradient finds there what the forward run left.
  template <Element E = float>
  E* scratch(const char* name, const Shape& shape) const {
    return scratch_variable(name, shape, dtype_of<E>()).template data<E>();
  }

  /// Working memory that holds these numbers.
  const std::int32_t* upload(const char* name, std::vector<std::int32_t> numbers) const;
  /// An int32 input, on the CPU.
  std::vector<std::int32_t> download(std::size_t input) const;
  /// An int32 input on the CPU, after checking that it cuts `rows` rows into sequences.
  std::vector<std::int32_t> download_offsets(std::size_t input, Index rows) const;

  /// Throws std::invalid_argument, with the inputs' shapes, unless `condition` holds.
  void expect(bool condition, const char* requirement) const;
  void expect_inputs_of_one_shape(const char* requirement) const;

  /// The operator's attributes, which must be of the type `Stated`.
  template <class Stated>
  const Stated& attributes() const {
    return std::get<Stated>(op_->attributes());
  }

  Backend& backend() const { return backend_of(*scope_); }
  const Step& step() const { return *step_; }

 private:
  Variable& scratch_variable(const std::string& name, const Shape& shape, DType dtype) const;

  const Operator* op_;
  const Operation* operation_;
  Scope* scope_;
  const Step* step_;
  std::span<const Binding> inputs_;
  std::span<const Binding> outputs_;
  std::span<const Binding> out_gradients_;
  std::span<const Binding> in_gradients_;
};

/// The arithmetic of one type of operator. It keeps nothing: its settings are the operator's attributes.
class Operation {
 public:
  virtual ~Operation() = default;

  /// Checks the inputs and shapes the outputs.
  virtual void infer(const Call& call) const = 0;
  virtual void forward(const Call& call) const = 0;
  /// Writes, never adds to, each wanted gradient. By default there is none, and this throws.
  virtual void backward(const Call& call) const;
  virtual Shape gradient_shape(const Call& call, std::size_t input) const { return call.in(input).shape(); }
  /// All the work of `forward`, if the operator's attributes are those of an update. By default it throws.
  virtual kernels::Update update(const Call& call) const;
};

/// Binds the variables to the slots X0, X1 and so on.
std::vector<Binding> numbered(const std::vector<std::string>& variables);

/// A variable, read as the matrix whose rows run along its last axis.
Matrix as_matrix(const Variable& variable);

/// `Call::download` finds these numbers again without waiting for the device.
void assign(Variable& variable, std::vector<std::int32_t> numbers);
void copy(const Call& call, const Variable& from, const Variable& to);

/// Fills `sums`, [Terms::count, columns], with the sums of the terms down the columns of a matrix.
template <class Terms>
void sum_terms(const Call& call, const Matrix& matrix, const Terms& terms, float* sums) {
  const Index count = kernels::ceil_div(matrix.rows, kernels::rows_per_part);
  const Index length = Terms::count * matrix.columns;
  float* parts = count == 1 ? sums : call.scratch("parts", {count, length});
  call.backend().launch(kernels::SumWithinParts<Terms>{terms, matrix.rows, parts}, count, matrix.columns);
  if (count != 1) call.backend().launch(kernels::SumAcrossParts{parts, count, length, sums}, length, count);
}

inline void sum_columns(const Call& call, const Matrix& matrix, float* sums) {
  sum_terms(call, matrix, kernels::Values{matrix.data}, sums);
}

}  // namespace millstream::detail
