#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "millstream/pipeline/detail/fields.hpp"

namespace millstream {

/// The name of a file that a later stage, such as `read_file` or `decode_image`, will read. A path that goes
/// on past an LMDB's file, as in `train/data.mdb/image-000000001`, stands for the value of that key.
struct File {
  // Not an aggregate: GCC 12 destroys aggregate temporaries twice inside co_yield.
  File() = default;
  template <std::convertible_to<std::string> Path = std::string>
  File(Path&& path) : path(std::forward<Path>(path)) {}

  /// A local path, or a URL whose scheme chooses the storage. A `std::filesystem::path` would allocate for
  /// each of its parts.
  std::string path;

  bool operator==(const File&) const = default;
};

/// The contents of a file that has been read, or of a member of an archive.
struct FileBytes {
  FileBytes() = default;
  FileBytes(std::string path, std::string contents) : path(std::move(path)), contents(std::move(contents)) {}

  std::string path;  ///< The name by which errors refer to the file.
  std::string contents;

  bool operator==(const FileBytes&) const = default;
};

/// Lists the members of a `File`, so that the memory limit can count it and a disk cache can store it.
inline auto fields(File& file) { return std::tie(file.path); }

/// Lists the members of a `FileBytes`, so that the memory limit can count it and a disk cache can store it.
inline auto fields(FileBytes& file) { return std::tie(file.path, file.contents); }

class Columns;

/// Adds a `Record`'s field of `FileBytes` to a batch, as a ragged uint8 column of the contents.
void columns(const FileBytes& file, Columns& out, std::string_view name);

/// A hash of the version that the file's storage reports for it. Caches compare this hash to notice that a
/// file has changed.
std::uint64_t state_of(const File& file);

/// Reads a whole file. Throws an `Error` that names it if it is missing, is not a regular file or is larger
/// than 1 GiB. The stage is `read_file`.
FileBytes load_file(File file);

namespace detail {

template <>
inline constexpr bool packs_whole<File> = true;

}  // namespace detail

}  // namespace millstream
