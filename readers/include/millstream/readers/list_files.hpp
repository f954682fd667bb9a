#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "millstream/pipeline/reader.hpp"
#include "millstream/readers/example.hpp"
#include "millstream/readers/file.hpp"

namespace millstream {

struct ListFilesOptions {
  /// Such as ".png", matched in any case. With none, every file is listed.
  std::vector<std::string> extensions;
  /// For `class_folders`: the classes in the order of their labels, by default the folder's own. Give a
  /// validation set those of the training set, so that a class that it lacks shifts no label.
  std::vector<std::string> classes;
};

/// The files in `folder` and below it, sorted by the bytes of their paths. Names that start with a dot, like
/// .DS_Store and ._photo.jpg, are left out. Links are followed, but for one that leads back to a folder that
/// it is in. The folder is listed anew for each pass.
///
///     list_files("photos", {.extensions = {".jpg", ".png"}}) | decode_image()
Reader<File> list_files(const std::filesystem::path& folder, const ListFilesOptions& options = {});

/// The files that match a pattern with *, ?, [a-z], {a,b} or {000..127}, sorted. No shell sees the pattern,
/// and as in one, wildcards do not match a leading dot. A pattern that matches nothing is an Error, and so is
/// any one choice in braces that come before the first wildcard.
///
///     glob_files("scans/*/page_??.png")
Reader<File> glob_files(const std::string& pattern);

/// The sorted names of the folders in `folder`.
std::vector<std::string> class_names(const std::filesystem::path& folder);

/// The files of each of those folders, as `list_files` gives them, labelled with its index among the classes.
/// A folder that is not among them is an Error.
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
