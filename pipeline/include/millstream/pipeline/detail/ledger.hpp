#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include "millstream/pipeline/detail/node.hpp"
#include "millstream/pipeline/open_options.hpp"

namespace millstream::detail {

/// Counts what the consumer has taken, and rules on failed samples. Because that happens at the very end
/// of the chain, no count depends on how far the stages have read ahead.
class Ledger {
 public:
  /// Throws an Error if `options.from` belongs to another chain or other data. It keeps the references.
  Ledger(const Node& chain, const OpenOptions& options, const RunFingerprints& fingerprints);

  /// Counts a slot, or throws the Error that ends the run there.
  void enter(const Tag& tag) {
    if (tag.error || tag.notes) return enter_with_care(tag);
    ++position_.items;
    ++position_.samples;
    tally(1);
  }
  /// At the end of the pass, throws an Error if too much of it was skipped.
  void close() const;

  const Position& position();
  /// Those that the position which the run resumes knows by their former versions.
  const FormerStages& former_stages() const { return former_stages_; }
  // In this run. Safe on any thread.
  std::uint64_t items() const { return items_; }
  std::uint64_t samples() const { return samples_; }
  std::uint64_t skipped() const { return skipped_; }

 private:
  // Only the consumer writes, so this needs no atomic addition.
  void tally(std::uint64_t samples) {
    items_.store(items_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
    samples_.store(samples_.load(std::memory_order_relaxed) + samples, std::memory_order_relaxed);
  }
  void enter_with_care(const Tag& tag);
  void judge(const Position& counts, std::uint64_t least_samples) const;

  const Node* chain_;
  const OpenOptions* options_;
  const RunFingerprints* fingerprints_;
  Position position_;
  FormerStages former_stages_;
  std::uint64_t files_at_open_;
  bool fingerprinted_ = false;
  std::atomic<std::uint64_t> items_ = 0;
  std::atomic<std::uint64_t> samples_ = 0;
  std::atomic<std::uint64_t> skipped_ = 0;
  std::optional<Error> latest_;
};

}  // namespace millstream::detail
