#pragma once

#include <cstddef>
#include <optional>

#include "millstream/pipeline/profile.hpp"

namespace millstream::detail {

/// A cache that a run has or could have, and what it would do to the run's work.
class CachePlan {
 public:
  /// The new cache that would save the most, if a stage can have one. It keeps the reference.
  static std::optional<CachePlan> best_new(const Profile& work);
  /// The first cache that misses more than a tenth of its samples. It keeps the reference.
  static std::optional<CachePlan> missing(const Profile& work);

  /// The last stage that it stands in for.
  const StageProfile& stage() const { return work_->stages[last_]; }
  bool is_on_disk() const;
  double sample_bytes() const;
  /// Whether the run has shown how many samples a pass has.
  bool knows_pass() const { return stage().pass_items.has_value(); }
  /// The samples of a pass or, if that is not known, those so far.
  double samples() const;
  /// How many samples the memory limit has room for.
  double room() const;

  /// The work of later passes, if the cache holds that many samples.
  Profile holding(double count) const;

 private:
  CachePlan(const Profile& work, std::size_t first, std::size_t last)
      : work_(&work), first_(first), last_(last) {}

  bool exists() const { return work_->stages[first_ - 1].hits.has_value(); }
  const StageProfile& results() const { return work_->stages[exists() ? last_ + 1 : last_]; }
  StageProfile new_lookup() const;

  const Profile* work_;
  std::size_t first_;
  std::size_t last_;
};

}  // namespace millstream::detail
