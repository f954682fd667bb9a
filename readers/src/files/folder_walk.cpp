#include "files/folder_walk.hpp"

#include <algorithm>

#include "millstream/pipeline/detail/files.hpp"
#include "millstream/pipeline/detail/urls.hpp"
#include "millstream/readers/list_files.hpp"

namespace millstream::detail {
namespace {

std::vector<std::string> sorted_and_visible(std::vector<std::string> names) {
  std::erase_if(names, [](const std::string& name) { return name.starts_with('.'); });
  std::ranges::sort(names);
  return names;
}

}  // namespace

std::vector<std::string> sorted_entries(const std::string& folder) {
  return sorted_and_visible(list_folder(folder).names);
}

FolderWalk::FolderWalk(const std::string& folder, std::vector<std::string> extensions)
    : extensions_(std::move(extensions)) {
  for (std::string& extension : extensions_) {
    if (!extension.starts_with('.')) extension.insert(0, 1, '.');
  }
  enter(folder);
  root_length_ = levels_.front().folder.size();
}

/// Each listing from a server takes a round trip, so the next folders are listed along with it.
FolderPage FolderWalk::listing_of(const std::string& folder) {
  if (levels_.empty() || !is_remote(folder)) return list_folder(folder);
  Level& parent = levels_.back();
  if (parent.listed.empty()) {
    std::vector<std::string> folders{folder};
    for (auto name = parent.left.rbegin(); name != parent.left.rend() && folders.size() < 32; ++name) {
      if (name->ends_with('/')) folders.push_back(parent.folder + *name);
    }
    std::vector<FolderPage> pages(folders.size());
    at_once(folders.size(), [&](std::size_t i) { pages[folders.size() - 1 - i] = list_folder(folders[i]); });
    parent.listed = std::move(pages);
  }
  FolderPage page = std::move(parent.listed.back());
  parent.listed.pop_back();
  return page;
}

void FolderWalk::enter(std::string folder) {
  FolderPage listed = listing_of(folder);
  if (!listed.identity.empty() && std::ranges::count(levels_, listed.identity, &Level::identity) > 0) return;
  std::vector<std::string> names = sorted_and_visible(std::move(listed.names));
  std::ranges::reverse(names);
  if (!folder.ends_with('/')) folder += '/';
  levels_.push_back({std::move(folder), std::move(listed.identity), std::move(names)});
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
