#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace millstream::detail {

using Fingerprint = std::function<std::uint64_t()>;

/// What a position knows of one source's data. Any member may be empty.
struct SourceData {
  std::string file;                     ///< The file or folder that the source reads.
  Fingerprint fingerprint;              ///< A hash of what the source lists.
  std::function<std::string()> probes;  ///< Short hashes of the contents of a few files that it names.
  Fingerprint fingerprint_in_0_1;       ///< Set if release 0.1 listed other samples of the same data.
};

/// What a chain means, and so what its positions hash: the stages that were asked for, with their settings,
/// and the sources' data. It lies apart from the nodes, so a faster way to carry a chain out takes the
/// identity of the plain way, and shares its positions. Copies are cheap.
class Identity {
 public:
  /// Stored positions depend on every character.
  struct Step {
    std::string_view name;
    std::string_view version;
    bool random = false;
  };

  /// The labels of the aliases that stand in for a chain's own steps.
  using Aliases = std::vector<std::string>;
  /// The label of every alias that says how release 0.1 hashed a chain.
  static constexpr const char* release_0_1 = "0.1";

  Identity(const Step& source, std::shared_ptr<const SourceData> data);
  Identity(const Step& step, std::vector<Identity> inputs);

  Identity then(const Step& step) const { return {step, std::vector{*this}}; }
  /// Also opens the positions of `alias`. Unless the two give the same slots in the same order, the label
  /// must be `release_0_1`, and the stages must heed Context::as_in_0_1.
  Identity with_alias(std::string label, const Identity& alias) const;
  /// Adds a `shuffle()` that the source carries out. Release 0.1 hashed that as a random source.
  Identity then_shuffled_at_source(const Step& shuffle) const;

  std::uint64_t hash(const Aliases& aliases = {}) const;
  /// Each choice of aliases with which the chain has this hash, the empty choice first.
  std::vector<Aliases> aliases_with(std::uint64_t hash) const;

  /// Combines what `of_source` gives for each source.
  std::uint64_t hash_data(const std::function<std::uint64_t(const SourceData&)>& of_source) const;
  std::vector<const SourceData*> sources() const;

 private:
  struct Part;
  explicit Identity(Part part);
  Identity with_random_source() const;

  std::shared_ptr<const Part> part_;
};

}  // namespace millstream::detail
