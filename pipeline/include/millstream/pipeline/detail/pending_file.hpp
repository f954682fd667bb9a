#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "millstream/pipeline/detail/files.hpp"

namespace millstream::detail {

/// A file that gets its name only once it is whole, so that the name holds either its old contents or the
/// new. Until then it has no name, and so leaves nothing behind even if the process is killed. A file system
/// that cannot do that, such as NFS, holds it as <name>.<number>.tmp meanwhile.
class PendingFile {
 public:
  /// Makes the parent folders.
  explicit PendingFile(const std::filesystem::path& path, Sync sync = Sync::yes);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();

  void write(std::string_view bytes);
  void add_line(std::string_view line);
  /// Hands every byte to the file system, after which `commit` needs no more room.
  void flush();
  void commit();

 private:
  Descriptor opened(const std::string& name);

  std::filesystem::path target_;
  std::string temporary_;
  Sync sync_;
  bool is_named_ = false;
  Descriptor file_;
  std::string unwritten_;
};

}  // namespace millstream::detail
