#include "files/folder_walk.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "millstream/pipeline/error.hpp"
#include "millstream/readers/list_files.hpp"

namespace millstream::detail {

std::vector<std::string> sorted_entries(const std::string& folder) try {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    std::string name = entry.path().filename();
    std::error_code ignored;  // A broken link is listed, and fails when it is read.
    if (entry.is_directory(ignored)) name += '/';
    if (!name.starts_with('.')) names.push_back(std::move(name));
  }
  std::ranges::sort(names);
  return names;
} catch (const std::filesystem::filesystem_error& error) {
  std::throw_with_nested(Error({folder}, {}, error.code().message()));  // It may be a fault of the run.
}

FolderWalk::FolderWalk(const std::string& folder, std::vector<std::string> extensions)
    : extensions_(std::move(extensions)) {
  for (std::string& extension : extensions_) {
    if (!extension.starts_with('.')) extension.insert(0, 1, '.');
  }
  enter(folder);
  root_length_ = levels_.front().folder.size();
}

void FolderWalk::enter(std::string folder) {
  struct stat status{};
  if (stat(folder.c_str(), &status) != 0) throw Error({folder}, {}, std::generic_category().message(errno));
  const std::pair identity(status.st_dev, status.st_ino);
  if (std::ranges::count(levels_, identity, &Level::identity) > 0) return;
  std::vector<std::string> names = sorted_entries(folder);
  std::ranges::reverse(names);
  if (!folder.ends_with('/')) folder += '/';
  levels_.push_back({std::move(folder), identity, std::move(names)});
}

bool FolderWalk::order_top_by_name() {
  const auto name = [](std::string_view entry) { return entry.substr(0, entry.find('/')); };
  std::vector<std::string>& left = levels_.front().left;
  if (std::ranges::is_sorted(left, std::greater(), name)) return false;
  std::ranges::sort(left, std::greater(), name);
  return true;
}

std::optional<std::string> FolderWalk::next() {
  while (!levels_.empty()) {
    Level& level = levels_.back();
    if (level.left.empty()) {
      levels_.pop_back();
      continue;
    }
    std::string path = level.folder + level.left.back();
    level.left.pop_back();
    if (path.ends_with('/')) {
      enter(std::move(path));
    } else if (extensions_.empty() || has_extension(path, extensions_)) {
      return path;
    }
  }
  return std::nullopt;
}

}  // namespace millstream::detail
