#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

// File input and output, shared by the libraries. Failures are Errors that name the file.
namespace millstream::detail {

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
  /// As `file_state`.
  std::uint64_t state() const;

 private:
  std::string name_;
  int number_;
};

/// Changes when a regular file is written or replaced. It is 0 for anything else.
std::uint64_t file_state(const std::string& path);

/// Refuses anything but a regular file of at most `limit` bytes: a pipe or device might never end.
std::string read_file(const std::string& path, std::size_t limit);

/// Syncing lets a file survive a power cut. It takes milliseconds, too long for files written in bulk.
enum class Sync : bool { no, yes };

/// Writes a PendingFile in one go, so `path` holds either its old contents or the new.
void replace_file(const std::filesystem::path& path, std::string_view contents, Sync sync = Sync::yes);

/// Throws "<path>: <what errno says>".
[[noreturn]] void throw_file_error(std::string_view path);

}  // namespace millstream::detail
