#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "millstream/pipeline/error.hpp"

namespace millstream {

enum class FileKind : std::uint8_t {
  absent,
  file,
  folder,
  pipe,  ///< A local pipe or device, which can be read only once, from its start.
};

/// What a Storage knows of a path. All but the kind is only for files.
struct FileStatus {
  FileKind kind = FileKind::absent;
  std::uint64_t size = 0;
  /// Any text that changes whenever the contents do, such as an ETag. Caches are keyed by it.
  std::string version;
  /// If the version is made of a coarse time: for how long another change could still leave it as it is.
  std::chrono::milliseconds settles_in{0};
};

/// Some of the entries of a folder.
struct FolderPage {
  /// In any order, and without the folder's path. The name of a folder ends in a slash.
  std::vector<std::string> names;
  /// What `Storage::list` needs to give the next page. It is empty on the last page.
  std::string next;
  /// Only for a storage with links: text that is equal for all the paths that lead to this folder.
  std::string identity;
};

/// One version of a file, which any number of threads may read at once.
class OpenFile {
 public:
  explicit OpenFile(FileStatus status) : status_(std::move(status)) {}
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  virtual ~OpenFile() = default;

  /// The file's status when it was opened.
  const FileStatus& status() const { return status_; }

  /// Fills `into` with the bytes from `offset` on, unless the file ends first, and returns their count.
  /// Throws a RunFault if they may be of another version. A pipe ignores `offset`, and gives what it has.
  virtual std::size_t read(std::uint64_t offset, std::span<char> into, const std::stop_token& stop) const = 0;

 private:
  FileStatus status_;
};

/// A place that data is read from. Derive from it to read from a place of your own, and give it a scheme with
/// `add_storage`.
///
/// Each function gets the whole path, with its scheme. It is called on many threads at once, and may wait.
/// Once `stop` fires, nobody wants its result, and it should throw instead of waiting on. An Error that it
/// throws for one sample's file can be skipped. A RunFault cannot, so throw that if the storage has failed.
class Storage {
 public:
  virtual ~Storage() = default;

  /// Tells what is at `path`. Where there are only keys, a folder is what some key has before a slash.
  virtual FileStatus stat(const std::string& path, const std::stop_token& stop) = 0;

  /// Fills `into` with the bytes from `offset` on, unless the file ends first. Returns the status of the file
  /// that they came from, by which the caller notices a change between two reads.
  virtual FileStatus read(const std::string& path, std::uint64_t offset, std::span<char> into,
                          const std::stop_token& stop) = 0;

  /// Lists what lies directly in `folder`, which ends in a slash. `from` is empty for the first page, and
  /// then the last page's `next`. A folder that does not exist has no entries.
  virtual FolderPage list(const std::string& folder, const std::string& from,
                          const std::stop_token& stop) = 0;

  /// Gives null if nothing is at `path`. By default it calls `stat`, and the file's reads call `read`.
  /// Override it to keep a handle between reads, or to save that first request.
  virtual std::unique_ptr<OpenFile> open(const std::string& path, const std::stop_token& stop);
};

/// Makes `storage` serve the paths that start with "<scheme>://", in the place of any that did so far. A
/// scheme is a letter, and then any letters, digits, '+', '-' or '.'. The storage is kept until the program
/// ends.
///
///     add_storage("vault", std::make_shared<Vault>());
///     list_files("vault://photos") | decode_image()
void add_storage(std::string scheme, std::shared_ptr<Storage> storage);

/// The storage of the path's scheme, or the local one if it has no scheme. An unknown scheme is an Error.
Storage& storage_for(std::string_view path);

}  // namespace millstream
