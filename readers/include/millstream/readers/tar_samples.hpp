#pragma once

#include <cstddef>
#include <cstdint>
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

/// Streams tar files: plain, gzip, bzip2, xz or zstd. Each of `shards` is a file or a pattern for
/// `glob_files`, which is matched at once. Links, folders, hidden files, files with no extension, and the
/// contents of __meta__ and the like are left out. A sample over 1 GiB, or of more than 1,000 members, ends
/// the run with an Error. An origin is the shard and the sample's number in it.
///
///     tar_samples({"train-*.tar"}) | map([](TarSample& sample) { return std::move(sample["jpg"]); })
Reader<TarSample> tar_samples(const std::vector<std::string>& shards, const TarOptions& options = {});

namespace detail {

enum class TarContents : std::uint8_t {
  samples,
  /// Files with no extension and metadata are samples too, as positions of release 0.1 count them.
  samples_and_strays,
  /// For a reader that takes each member by itself, as from the unpacked folder. Then cat.1.jpg, cat.2.jpg
  /// and so on are not one sample, so a group that grows large is cut instead of refused.
  files,
};

Reader<TarSample> read_shards(const std::vector<std::string>& shards, const TarOptions& options,
                              TarContents contents);

}  // namespace detail
}  // namespace millstream
