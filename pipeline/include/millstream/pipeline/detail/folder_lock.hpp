#pragma once

#include <filesystem>
#include <string>

#include "millstream/pipeline/detail/files.hpp"

namespace millstream::detail {

/// Keeps two processes from writing into one folder, by a file that it holds there. The kernel lets go of
/// that file however the process ends. On a file system without flock, such as Lustre or NFS may be, the
/// process that began to write last has the folder, and an earlier one finds that out from `claim`.
class FolderLock {
 public:
  /// Makes the folder. Throws an Error if another process has it.
  explicit FolderLock(const std::filesystem::path& folder);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

  /// Call this before each write. Throws an Error if another process has taken the folder.
  void claim();

 private:
  bool is_held() const;
  [[noreturn]] void throw_taken() const;

  std::filesystem::path folder_;
  Descriptor file_;
  std::string token_;  // Empty until the first claim.
};

}  // namespace millstream::detail
