#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "millstream/pipeline/storage.hpp"

// File input and output, shared by the libraries. Failures are Errors that name the file.
namespace millstream::detail {

// Reading, from the storage of the path's scheme. Within a stage, each call stops when the stage's run does.

/// Whether `path` starts like "name://".
bool has_scheme(std::string_view path);
/// Throws "<path>: <what> must be local" if the path has a scheme.
void expect_local(const std::string& path, std::string_view what);

/// Nothing is at a path whose scheme is unknown. Opening or listing it says why.
FileStatus stat_file(const std::string& path);
inline FileKind kind_of(const std::string& path) { return stat_file(path).kind; }
/// A hash of the version, for a cache's key. It returns once any further change is sure to give another.
std::uint64_t settled_state(const FileStatus& status);

/// All the pages as one. Throws unless there is such a folder.
FolderPage list_folder(const std::string& folder);

/// Opens a file or a pipe.
std::unique_ptr<OpenFile> open_file(const std::string& path);
/// Refuses a pipe or device, which might never end.
std::unique_ptr<OpenFile> open_regular_file(const std::string& path);
/// Calls OpenFile::read.
std::size_t read_at(const OpenFile& file, std::uint64_t offset, std::span<char> into);

/// Refuses anything but a regular file of at most `limit` bytes.
std::string read_file(const std::string& path, std::size_t limit);
/// As `read_file`, but it is no failure if nothing is at `path`.
std::optional<std::string> read_file_if_present(const std::string& path, std::size_t limit);
/// Up to `count` bytes, to tell a file's format by. Anything but a regular file that can be read gives none.
std::string first_bytes(const std::string& path, std::size_t count);

/// Throws "<path>: No such file or directory".
[[noreturn]] void throw_absent(std::string_view path);

// Local files.

/// An open file.
class Descriptor {
 public:
  /// `flags` are those of open(2). `name` is what errors call the file, if not `path`.
  Descriptor(const std::string& path, int flags, std::string name = {});
  /// Takes over `number`.
  Descriptor(int number, std::string name) : name_(std::move(name)), number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  int get() const { return number_; }
  const std::string& name() const { return name_; }
  void write(std::string_view bytes) const;

 private:
  std::string name_;
  int number_;
};

/// Syncing lets a file survive a power cut. It takes milliseconds, too long for files written in bulk.
enum class Sync : bool { no, yes };

/// Writes a PendingFile in one go, so `path` holds either its old contents or the new.
void replace_file(const std::filesystem::path& path, std::string_view contents, Sync sync = Sync::yes);

/// Throws "<path>: <what errno says>".
[[noreturn]] void throw_file_error(std::string_view path);

}  // namespace millstream::detail
