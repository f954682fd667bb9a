#include "millstream/pipeline/detail/identity.hpp"

#include <xxhash.h>

#include <algorithm>
#include <set>
#include <utility>

#include "millstream/pipeline/detail/context.hpp"

namespace millstream::detail {
namespace {

std::uint64_t hash_text(std::string_view text) { return XXH3_64bits(text.data(), text.size()); }

}  // namespace

/// The last step of a chain.
struct Identity::Part {
  struct Alias {
    std::string label;
    Identity identity;
  };

  std::uint64_t name = 0;
  std::uint64_t version = 0;
  bool random = false;
  std::vector<Identity> inputs;
  std::shared_ptr<const SourceData> data;
  std::vector<Alias> aliases;    // Of the whole chain up to here. The first that is chosen counts.
  std::set<std::string> labels;  // Of all aliases here and further up.
};

Identity::Identity(Part part) {
  for (const Identity& input : part.inputs) part.labels.merge(std::set(input.part_->labels));
  for (const Part::Alias& alias : part.aliases) {
    part.labels.insert(alias.label);
    part.labels.merge(std::set(alias.identity.part_->labels));
  }
  if (part.data && part.data->fingerprint_in_0_1) part.labels.emplace(release_0_1);
  part_ = std::make_shared<const Part>(std::move(part));
}

Identity::Identity(const Step& source, std::shared_ptr<const SourceData> data)
    : Identity(Part{hash_text(source.name), hash_text(source.version), source.random, {}, std::move(data)}) {}

Identity::Identity(const Step& step, std::vector<Identity> inputs)
    : Identity(Part{hash_text(step.name), hash_text(step.version), step.random, std::move(inputs)}) {}

Identity Identity::with_alias(std::string label, const Identity& alias) const {
  Part part = *part_;
  part.aliases.insert(part.aliases.begin(), {std::move(label), alias});
  return Identity(std::move(part));
}

Identity Identity::then_shuffled_at_source(const Step& shuffle) const {
  return then(shuffle).with_alias(release_0_1, with_random_source());
}

Identity Identity::with_random_source() const {
  Part part = *part_;
  part.random = part.random || part.inputs.empty();
  for (Identity& input : part.inputs) input = input.with_random_source();
  for (Part::Alias& alias : part.aliases) alias.identity = alias.identity.with_random_source();
  return Identity(std::move(part));
}

std::uint64_t Identity::hash(const Aliases& aliases) const {
  for (const Part::Alias& alias : part_->aliases) {
    if (std::ranges::count(aliases, alias.label) > 0) return alias.identity.hash(aliases);
  }
  std::uint64_t hash = Random({part_->name, part_->version, part_->random ? 1U : 0U}).bits();
  for (const Identity& input : part_->inputs) hash = derived(hash, input.hash(aliases));
  return hash;
}

std::vector<Identity::Aliases> Identity::aliases_with(std::uint64_t hash) const {
  // Every choice is tried. Past this many labels, some are chosen together.
  constexpr std::size_t most_apart = 12;
  std::vector<Aliases> found;
  for (std::size_t choice = 0; choice >> std::min(part_->labels.size(), most_apart) == 0; ++choice) {
    Aliases chosen;
    for (std::size_t i = 0; const std::string& label : part_->labels) {
      if ((choice >> (i++ % most_apart) & 1U) != 0) chosen.push_back(label);
    }
    if (this->hash(chosen) == hash) found.push_back(std::move(chosen));
  }
  return found;
}

std::uint64_t Identity::hash_data(const std::function<std::uint64_t(const SourceData&)>& of_source) const {
  if (part_->data) return of_source(*part_->data);
  if (part_->inputs.size() == 1) return part_->inputs.front().hash_data(of_source);
  std::uint64_t hash = 0;
  for (const Identity& input : part_->inputs) hash = derived(hash, input.hash_data(of_source));
  return hash;
}

std::vector<const SourceData*> Identity::sources() const {
  std::vector<const SourceData*> sources;
  if (part_->data) sources.push_back(part_->data.get());
  for (const Identity& input : part_->inputs) std::ranges::copy(input.sources(), std::back_inserter(sources));
  return sources;
}

}  // namespace millstream::detail
