#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <utility>

namespace millstream::detail {

struct Node;

using Fingerprint = std::function<std::uint64_t()>;

/// The fingerprints that the sources of one run have given of their own listings. Each stands in for its
/// node's, which would list anew and so might describe files that the run never saw. Safe on any thread.
class RunFingerprints {
 public:
  /// Only the first for each source counts.
  void add(const Node& source, Fingerprint fingerprint) {
    const std::scoped_lock lock(mutex_);
    given_.emplace(&source, std::move(fingerprint));
  }

  /// Empty if the source has given none.
  Fingerprint find(const Node& source) const {
    const std::scoped_lock lock(mutex_);
    const auto found = given_.find(&source);
    return found != given_.end() ? found->second : Fingerprint();
  }

 private:
  mutable std::mutex mutex_;
  std::map<const Node*, Fingerprint> given_;
};

}  // namespace millstream::detail
