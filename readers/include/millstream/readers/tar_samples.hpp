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

/// One sample of a tar shard. As in WebDataset, it is the neighbouring members whose paths agree up to the
/// first dot of their file names, such as `a/17.jpg` and `a/17.cls`.
struct TarSample {
  /// Finds the member `<key>.<extension>`, in upper or lower case. Returns null if there is none.
  FileBytes* find(std::string_view extension);
  /// Finds the member `<key>.<extension>`, in upper or lower case. If there is none, throws an `Error` that
  /// lists the sample's members.
  FileBytes& operator[](std::string_view extension);

  std::string key;  ///< The part of the path that the members share, such as `a/17`.
  std::vector<FileBytes> members;
};

/// Lists the members of a `TarSample`, so that the memory limit can count it and a disk cache can store it.
inline auto fields(TarSample& sample) { return std::tie(sample.key, sample.members); }

/// The options of `tar_samples`.
struct TarOptions {
  /// The number of shards, from 1 to 256, that are read side by side and give a sample each in turn.
  std::size_t at_once = 4;
  /// Reads the shards in a new random order in each pass.
  bool shuffle_shards = false;
};

/// A source of the undecoded samples of tar files, which may be compressed with gzip, bzip2, xz or zstd. With
/// this source, every rank reads all the shards and resuming reads up to its place again, so prefer
/// `webdataset` for a large data set.
///
/// `shards` are paths, URLs or patterns for `glob_files`, which are matched during this call. Links, folders,
/// hidden files, files with no extension, and the contents of folders like `__meta__` are left out. A sample
/// of over 1 GiB or 1,000 members ends the run. Errors name a sample by its shard and its number there.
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
