#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "millstream/pipeline/detail/fields.hpp"

namespace millstream {

/// A file that a later stage will read, from the storage of its scheme. A path that goes on past an LMDB's
/// file, as in "train/data.mdb/image-000000001", stands for the value of that key.
struct File {
  // Not an aggregate: GCC 12 destroys aggregate temporaries twice inside co_yield.
  File() = default;
  template <std::convertible_to<std::string> Path = std::string>
  File(Path&& path) : path(std::forward<Path>(path)) {}

  std::string path;  ///< Not a std::filesystem::path, which allocates for each of its parts.

  bool operator==(const File&) const = default;
};

/// A file that has been read, or a member of an archive.
struct FileBytes {
  FileBytes() = default;
  FileBytes(std::string path, std::string contents) : path(std::move(path)), contents(std::move(contents)) {}

  std::string path;
  std::string contents;

  bool operator==(const FileBytes&) const = default;
};

inline auto fields(File& file) { return std::tie(file.path); }
inline auto fields(FileBytes& file) { return std::tie(file.path, file.contents); }

class Columns;
/// As the field of a Record, the contents make a ragged uint8 column.
void columns(const FileBytes& file, Columns& out, std::string_view name);

/// A hash of the version that the file's storage gives, by which caches notice that it has changed.
std::uint64_t state_of(const File& file);

/// Throws an Error that names the file unless it is a regular one of up to 1 GiB.
FileBytes load_file(File file);

namespace detail {

template <>
inline constexpr bool packs_whole<File> = true;

}  // namespace detail

}  // namespace millstream
