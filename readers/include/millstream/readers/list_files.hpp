#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "millstream/pipeline/reader.hpp"
#include "millstream/readers/file.hpp"

namespace millstream {

struct ListFilesOptions {
  /// Such as ".png", matched in any case. With none, every file is listed.
  std::vector<std::string> extensions;
};

/// The files in `folder` and below it, sorted by the bytes of their paths. Names that start with a dot
/// are left out, and links to folders are not followed. The folder is listed anew for each pass.
///
///     list_files("photos", {.extensions = {".jpg", ".png"}}) | decode_image()
Reader<File> list_files(const std::filesystem::path& folder, const ListFilesOptions& options = {});

}  // namespace millstream
