#pragma once

#include <set>
#include <string_view>
#include <vector>

#include "operation.hpp"

namespace millstream::detail {

/// Runs operators as if in order, but holds updates back for as long as no later operator depends on them,
/// and then launches them all at once. The operators must outlive it.
class UpdateQueue {
 public:
  UpdateQueue(Scope& scope, const Step& step) : scope_(&scope), step_(&step) {}

  void run(const Operator& op);
  /// Launches the updates that are held.
  void flush();

 private:
  bool must_follow_held(const Operator& op) const;

  Scope* scope_;
  const Step* step_;
  std::vector<kernels::Update> held_;
  std::set<std::string_view> read_;  // By the held updates, which also read all that they write.
  std::set<std::string_view> written_;
};

}  // namespace millstream::detail
