#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "millstream/pipeline/reader.hpp"
#include "millstream/readers/file.hpp"

namespace millstream {

/// Neighbouring members of a tar file whose paths agree up to the first dot of their names, as in WebDataset.
struct TarSample {
  /// The member "<key>.<extension>", in any case, or null.
  FileBytes* find(std::string_view extension);
  /// The same, but throws an Error that names the members there are.
  FileBytes& operator[](std::string_view extension);

  std::string key;
  std::vector<FileBytes> members;
};

inline auto fields(TarSample& sample) { return std::tie(sample.key, sample.members); }

struct TarOptions {
  /// So many shards are read at once, and give a sample each in turn.
  std::size_t at_once = 4;
  /// Takes the shards in a new random order in each pass.
  bool shuffle_shards = false;
};

/// Streams plain or gzip tar files. Each of `shards` is a file or a pattern for `glob_files`, which is
/// matched at once. Links, folders and names that start with a dot are left out. A sample over 1 GiB, or of
/// more than 1,000 members, ends the run with an Error. An origin is the shard and the sample's number in it.
///
///     tar_samples({"train-*.tar"}) | map([](TarSample& sample) { return std::move(sample["jpg"]); })
Reader<TarSample> tar_samples(const std::vector<std::string>& shards, const TarOptions& options = {});

}  // namespace millstream
