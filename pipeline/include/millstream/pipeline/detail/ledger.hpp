#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>

#include "millstream/pipeline/detail/identity.hpp"
#include "millstream/pipeline/open_options.hpp"
#include "millstream/pipeline/slot.hpp"

namespace millstream::detail {

/// Counts what the consumer has taken, and rules on failed samples. Because that happens at the very end
/// of the chain, no count depends on how far the stages have read ahead.
class Ledger {
 public:
  /// Throws an Error if `options.from` belongs to another chain or other data. It keeps the reference.
  Ledger(Identity chain, const OpenOptions& options);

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
  bool resumes_0_1() const;
  /// Takes a source's fingerprint of what this run lists. That stands in for the source's own, which would
  /// list anew and so might describe files that the run never saw. Only the first counts. Safe on any thread.
  void describe_listing(const SourceData& source, Fingerprint fingerprint);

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
  void resume(const Position& from);
  std::uint64_t fingerprint_of(const SourceData& source) const;
  void enter_with_care(const Tag& tag);
  void judge(const Position& counts, std::uint64_t least_samples) const;

  Identity chain_;
  const OpenOptions* options_;
  Position position_;
  Identity::Aliases aliases_;  // By which the position that the run resumes knows the chain.
  mutable std::mutex mutex_;
  std::map<const SourceData*, Fingerprint> listings_;
  std::uint64_t files_at_open_;
  bool fingerprinted_ = false;
  std::atomic<std::uint64_t> items_ = 0;
  std::atomic<std::uint64_t> samples_ = 0;
  std::atomic<std::uint64_t> skipped_ = 0;
  std::optional<Error> latest_;
};

}  // namespace millstream::detail
