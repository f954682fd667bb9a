#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "millstream/pipeline/detail/files.hpp"

namespace millstream::detail {

/// A file that is written line by line, and gets its name only once it is whole. Its folder is made if need
/// be.
class GrowingFile {
 public:
  explicit GrowingFile(const std::string& path);
  GrowingFile(const GrowingFile&) = delete;
  GrowingFile& operator=(const GrowingFile&) = delete;
  ~GrowingFile();

  void add_line(std::string_view line);
  /// Puts every line on the disk.
  void finish();
  void finish_and_rename();

 private:
  std::filesystem::path target_;
  std::string temporary_;
  Descriptor file_;
  std::string pending_;
};

}  // namespace millstream::detail
