#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "millstream/pipeline/reader.hpp"
#include "millstream/readers/example.hpp"
#include "millstream/readers/file.hpp"

namespace millstream {

/// The options of `list_files` and `class_folders`.
struct ListFilesOptions {
  /// The extensions to list, such as `.png`, in upper or lower case. By default, every file is listed.
  std::vector<std::string> extensions;
  /// For `class_folders` only: the names of the classes in the order of their labels, by default
  /// `class_names(folder)`. Give a validation set the classes of the training set, so that a class that it
  /// lacks shifts no label.
  std::vector<std::string> classes;
};

/// A source of the files in `folder` and below it, sorted by the bytes of their paths. The folder is listed
/// anew for each pass. Names that start with a dot, such as `.DS_Store` and `._photo.jpg`, are left out.
/// Symbolic links are followed, except a link that leads back to a folder that contains it.
///
///     list_files("photos", {.extensions = {".jpg", ".png"}}) | decode_image()
Reader<File> list_files(const std::filesystem::path& folder, const ListFilesOptions& options = {});

/// A source of the files that match a pattern, sorted by path. A pattern may have the wildcards `*`, `?` and
/// `[a-z]`, and braces such as `{a,b}` and `{000..127}`. No shell sees it, but as in a shell, a wildcard does
/// not match a leading dot. `**` is refused; `list_files` reaches any depth.
///
/// A pattern that matches nothing is an `Error`. So is any one choice in braces that matches nothing, which
/// catches a missing shard. Braces that hold or follow a wildcard, as in `*.{png,jpg}`, need only one match
/// in all.
///
///     glob_files("scans/book_{1..9}/page_??.png")
Reader<File> glob_files(const std::string& pattern);

/// The sorted names of the subfolders of `folder`. By default, a label of `class_folders` is an index into
/// this list.
std::vector<std::string> class_names(const std::filesystem::path& folder);

/// A source of labelled files from a folder that has a subfolder for each class, as torchvision's ImageFolder
/// reads it. Each subfolder is listed as by `list_files`, and the label is its index among the classes. A
/// subfolder that is not among `options.classes`, if you give those, is an `Error`.
///
///     class_folders("imagenet/train") | shuffle() | decode_image()
///     class_folders("imagenet/val", {.classes = class_names("imagenet/train")}) | decode_image()
Reader<Example<File, std::int32_t>> class_folders(const std::filesystem::path& folder,
                                                  const ListFilesOptions& options = {});

namespace detail {

/// `list_files`, for a reader that listed only the extensions `in_0_1` in release 0.1. A position from then
/// finishes its pass over those files.
Reader<File> list_more_files(const std::filesystem::path& folder, const std::vector<std::string>& extensions,
                             const std::vector<std::string>& in_0_1);

/// For each pattern in turn, the files that `glob_files` gives, or the one that has that very name.
std::vector<std::string> matching_files(const std::vector<std::string>& patterns);
Reader<File> glob_all(const std::vector<std::string>& patterns);
/// In any case.
bool has_extension(const std::string& path, const std::vector<std::string>& extensions);

}  // namespace detail

}  // namespace millstream
