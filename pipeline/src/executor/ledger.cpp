#include "millstream/pipeline/detail/ledger.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "millstream/pipeline/detail/fields.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "millstream/pipeline/detail/probes.hpp"
#include "millstream/pipeline/detail/tags.hpp"
#include "millstream/pipeline/detail/urls.hpp"

namespace millstream::detail {
namespace {

Error as_error(const std::exception_ptr& failure, Origin origin) {
  try {
    std::rethrow_exception(failure);
  } catch (const Error& error) {
    return error;
  } catch (const std::exception& error) {  // A user's sequence may put anything in a tag.
    return {origin, {}, error.what()};
  }
}

/// Changes when a file that a source reads is written or replaced.
std::uint64_t state_of_files(const Identity& chain) {
  return chain.hash_data([](const SourceData& source) -> std::uint64_t {
    if (is_remote(source.file) && source.fingerprint.target<OfItsFile>() == nullptr) return 0;
    return key_of(stat_file(source.file).version, 0).low;
  });
}

}  // namespace

Ledger::Ledger(Identity chain, const OpenOptions& options)
    : chain_(std::move(chain)),
      options_(&options),
      position_{.seed = options.seed, .pass = options.pass},
      files_at_open_(state_of_files(chain_)) {
  if (options.from) resume(*options.from);
}

void Ledger::resume(const Position& from) {
  const std::vector<Identity::Aliases> choices = chain_.aliases_with(from.chain);
  if (choices.empty())
    throw Error("the position belongs to another chain: a stage or one of its settings differs",
                "resume with the stages and the total batch size that it was saved with");
  const auto lists_the_same = [&](const Identity::Aliases& aliases) {
    aliases_ = aliases;
    fingerprinted_ = false;
    return position().data == from.data;
  };
  if (std::ranges::none_of(choices, lists_the_same))
    throw Error("the position belongs to other data: what the chain's source lists has changed");
  if (files_were_replaced(from.probes, position_.probes))
    throw Error(
        "the position belongs to other data: the files that the chain's source lists have been replaced");
  position_.items = from.items;
  position_.samples = from.samples;
  position_.skipped = from.skipped;
}

bool Ledger::resumes_0_1() const { return std::ranges::count(aliases_, Identity::release_0_1) > 0; }

void Ledger::describe_listing(const SourceData& source, Fingerprint fingerprint) {
  const std::scoped_lock lock(mutex_);
  listings_.emplace(&source, std::move(fingerprint));
}

std::uint64_t Ledger::fingerprint_of(const SourceData& source) const {
  Fingerprint fingerprint =
      resumes_0_1() && source.fingerprint_in_0_1 ? source.fingerprint_in_0_1 : source.fingerprint;
  std::unique_lock lock(mutex_);
  if (const auto listing = listings_.find(&source); listing != listings_.end()) fingerprint = listing->second;
  lock.unlock();
  return fingerprint ? fingerprint() : 0;
}

const Position& Ledger::position() {
  if (fingerprinted_) return position_;
  position_.chain = chain_.hash(aliases_);
  position_.data = chain_.hash_data([this](const SourceData& source) { return fingerprint_of(source); });
  position_.probes.clear();
  for (const SourceData* source : chain_.sources())
    position_.probes += source->probes ? source->probes() : "";
  if (position_.probes.find_first_not_of('0') == std::string::npos)
    position_.probes.clear();  // None was read.
  if (state_of_files(chain_) != files_at_open_)
    throw Error("the run has no position, because its source's file has changed since it was opened");
  fingerprinted_ = true;
  return position_;
}

void Ledger::enter_with_care(const Tag& tag) {
  if (tag.error && options_->on_error == OnError::fail) std::rethrow_exception(tag.error);
  expect_skippable(tag);

  std::vector<std::exception_ptr> failures;
  if (tag.notes) failures = tag.notes->skipped;
  if (tag.error) failures.push_back(tag.error);
  if (const auto fault = std::ranges::find_if(failures, is_run_fault); fault != failures.end())
    std::rethrow_exception(*fault);
  for (const std::exception_ptr& failure : failures) {
    options_->on_skip(latest_.emplace(as_error(failure, tag.origin)));
    ++skipped_;
  }

  // The position moves only if the slot is accepted, so that a resumed run meets it again.
  Position next{.samples = position_.samples, .skipped = position_.skipped};
  next.skipped += failures.size() * options_->share.ranks;
  next.samples += failures.size();
  if (!tag.error) next.samples += std::max<std::uint64_t>(tag.notes->rows, tag.notes->group ? 0 : 1);
  if (!failures.empty()) judge(next, 1000);
  tally(next.samples - position_.samples - failures.size());
  ++position_.items;
  position_.samples = next.samples;
  position_.skipped = next.skipped;
}

void Ledger::close() const {
  const bool all = options_->share.ranks == 1 && position_.skipped == position_.samples;
  judge(position_, all ? 0 : 100);
}

void Ledger::judge(const Position& counts, std::uint64_t least_samples) const {
  const int ranks = options_->share.ranks;
  const double most =
      options_->max_skipped * static_cast<double>(std::max(counts.samples, least_samples * ranks));
  if (static_cast<double>(std::min(counts.skipped, counts.samples)) <= most) return;
  throw Error(
      fmt::format("{}{} of {} samples have failed, which is over the limit of {:g}%",
                  ranks > 1 ? "going by this rank's share, " : "", std::min(counts.skipped, counts.samples),
                  counts.samples, 100 * options_->max_skipped),
      latest_ ? fmt::format("the latest was {}", latest_->what()) : "");
}

}  // namespace millstream::detail
