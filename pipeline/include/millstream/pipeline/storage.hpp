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

/// What a Storage has found at a path.
enum class FileKind : std::uint8_t {
  absent,  ///< Nothing is at the path.
  file,
  folder,
  pipe,  ///< A local pipe or device, which can be read only once, from its start.
};

/// What a Storage knows about a path. Only `kind` matters for a path that is not a file.
struct FileStatus {
  FileKind kind = FileKind::absent;
  /// The file's size in bytes.
  std::uint64_t size = 0;
  /// Any text that changes whenever the contents change, such as an ETag. Caches are keyed by the version,
  /// and a file whose version changes between two reads ends the run. If the version is empty, caches give
  /// nothing that an earlier reader stored for the file.
  std::string version;
  /// For a version that is made from a coarse timestamp, how much longer the file could change without
  /// getting a new version. Millstream waits that long before it caches anything under the version.
  std::chrono::milliseconds settles_in{0};
};

/// One page of a folder's entries, as Storage::list gives it.
struct FolderPage {
  /// The entries' names, in any order and without the folder's path. The name of a subfolder ends in a slash.
  std::vector<std::string> names;
  /// The token that Storage::list receives as `from` to give the next page. It is empty on the last page.
  std::string next;
  /// For a storage that has links, any text that is equal for all paths to this folder. It keeps a recursive
  /// listing from following a loop of links.
  std::string identity;
};

/// An open handle to one version of a file, which any number of threads may read at once. Derive from it only
/// if you override Storage::open.
class OpenFile {
 public:
  explicit OpenFile(FileStatus status) : status_(std::move(status)) {}
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  virtual ~OpenFile() = default;

  /// The file's status when it was opened.
  const FileStatus& status() const { return status_; }

  /// Fills `into` with the bytes from `offset` on, unless the file ends first, and returns the number of
  /// bytes read. Throws a RunFault if the bytes may be from another version of the file. A pipe ignores
  /// `offset`, and gives the bytes that it has ready.
  virtual std::size_t read(std::uint64_t offset, std::span<char> into, const std::stop_token& stop) const = 0;

 private:
  FileStatus status_;
};

/// A place that data is read from, such as the local disk or an object store. Every source, list, dictionary
/// and checkpoint is read through the Storage that its path's scheme selects. To read from a place of your
/// own, derive from this class, override `stat`, `read` and `list`, and call `add_storage` before you build a
/// chain. `examples/own_storage.cpp` does so.
///
/// Each function receives the whole path, with its scheme. The functions are called on many threads at once,
/// and may wait. Once a stop is requested on `stop`, the result is no longer wanted, and the function should
/// throw instead of waiting longer.
///
/// A missing file, or an Error that you throw for one sample's file, makes a bad sample, which a run may
/// skip. If the storage itself has failed, throw a RunFault, which is never skipped.
class Storage {
 public:
  virtual ~Storage() = default;

  /// Tells whether a file, a folder or nothing is at `path`. In a store that has only keys, a path is a
  /// folder if some key starts with that path and a slash.
  virtual FileStatus stat(const std::string& path, const std::stop_token& stop) = 0;

  /// Fills `into` with the file's bytes from `offset` on, unless the file ends first. Returns the status of
  /// the file that the bytes came from, by which the caller notices a change between two reads.
  virtual FileStatus read(const std::string& path, std::uint64_t offset, std::span<char> into,
                          const std::stop_token& stop) = 0;

  /// Lists one page of the entries directly in `folder`, a path that ends in a slash. `from` is empty for the
  /// first page, and is then the previous page's FolderPage::next. A folder that does not exist has no
  /// entries.
  virtual FolderPage list(const std::string& folder, const std::string& from,
                          const std::stop_token& stop) = 0;

  /// Opens the file at `path`, or returns null if nothing is there. By default this calls `stat`, and each
  /// read of the file calls `read`. Override it to keep a handle between reads, or to save that first
  /// request.
  virtual std::unique_ptr<OpenFile> open(const std::string& path, const std::stop_token& stop);
};

/// Makes `storage` serve all paths that start with `<scheme>://`, in place of any storage that served them
/// before. A scheme is a letter followed by any letters, digits, `+`, `-` or `.`. The storage is kept until
/// the program ends. Any thread may call this function.
///
///     add_storage("vault", std::make_shared<Vault>());
///     list_files("vault://photos") | decode_image()
void add_storage(std::string scheme, std::shared_ptr<Storage> storage);

/// The storage that serves the path's scheme, or the local storage if the path has no scheme. A storage of
/// your own can use it to wrap another storage. Throws an Error if the scheme is unknown.
Storage& storage_for(std::string_view path);

}  // namespace millstream
