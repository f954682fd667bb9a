#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

// Whole-file input and output, shared by the libraries. Failures are Errors that name the file.
namespace millstream::detail {

/// Refuses anything but a regular file of at most `limit` bytes: a pipe or device might never end.
std::string read_file(const std::string& path, std::size_t limit);

/// Creates the parent folders, writes and syncs a temporary file, and renames it. Whatever happens,
/// `path` holds either its old contents or the new.
void replace_file(const std::filesystem::path& path, std::string_view contents);

/// Throws "<path>: <what errno says>".
[[noreturn]] void throw_file_error(std::string_view path);

}  // namespace millstream::detail
