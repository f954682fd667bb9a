#pragma once

#include <exception>

#include "millstream/trainer/ranks.hpp"

namespace millstream::detail {

/// Throws a RankFailure on every rank if any has a `failure`.
void share_failure(const Ranks& ranks, const std::exception_ptr& failure);

/// Runs `work`, which must not itself wait for the other ranks. If it throws on any rank, all of them stop
/// here, so that the first can still save what has been learnt.
template <class Work>
void together(const Ranks& ranks, const Work& work) {
  if (ranks.count() == 1) return work();
  std::exception_ptr failure;
  try {
    work();
  } catch (...) {
    failure = std::current_exception();
  }
  share_failure(ranks, failure);
}

}  // namespace millstream::detail
