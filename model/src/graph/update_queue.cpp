#include "update_queue.hpp"

#include <algorithm>
#include <utility>

namespace millstream::detail {

void UpdateQueue::run(const Operator& op) {
  if (must_follow_held(op)) flush();
  if (op.is_gradient_ || !std::holds_alternative<attributes::Update>(op.attributes()))
    return op.run(*scope_, *step_);
  op.infer_shapes(*scope_);
  held_.push_back(op.operation_->update(Call(op, *op.operation_, false, *scope_, *step_)));
  for (const Binding& input : op.inputs()) read_.insert(input.variable);
  for (const Binding& output : op.outputs()) written_.insert(output.variable);
}

bool UpdateQueue::must_follow_held(const Operator& op) const {
  return std::ranges::any_of(op.inputs(),
                             [&](const Binding& in) { return written_.contains(in.variable); }) ||
         std::ranges::any_of(op.outputs(), [&](const Binding& out) { return read_.contains(out.variable); });
}

void UpdateQueue::flush() {
  if (held_.empty()) return;
  Index size = 0;
  for (kernels::Update& update : held_) update.first = std::exchange(size, size + update.size);
  const auto bytes = std::ssize(std::as_bytes(std::span(held_)));
  Variable& table = scope_->create("@UPDATES@");
  table.resize({bytes}, DType::uint8);
  void* memory = table.data<std::uint8_t>();
  Backend& backend = backend_of(*scope_);
  backend.upload(memory, held_.data(), bytes);
  backend.launch(kernels::UpdateTable{static_cast<const kernels::Update*>(memory), std::ssize(held_)}, size);
  held_.clear();
  read_.clear();
  written_.clear();
}

}  // namespace millstream::detail
