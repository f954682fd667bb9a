#pragma once

#include <optional>
#include <string>
#include <vector>

#include "millstream/pipeline/storage.hpp"

namespace millstream::detail {

/// The names in a folder that do not start with a dot, sorted. Those of folders end in a slash.
std::vector<std::string> sorted_entries(const std::string& folder);

/// Goes through the files below a folder in the order of their paths, holding only the folders that it is in.
class FolderWalk {
 public:
  /// `extensions` are as in ListFilesOptions.
  FolderWalk(const std::string& folder, std::vector<std::string> extensions);

  /// Before `next`: the folder's own entries that are to come, last first.
  const std::vector<std::string>& top() const { return levels_.front().left; }
  /// Before `next`: puts the folder "cat" ahead of "cat-2", though its paths sort later. False if no entry
  /// moved.
  bool order_top_by_name();

  std::optional<std::string> next();
  /// The part of `path` below the folder.
  std::string_view relative(std::string_view path) const { return path.substr(root_length_); }

 private:
  struct Level {
    std::string folder;
    std::string identity;
    std::vector<std::string> left;   // Last first.
    std::vector<FolderPage> listed;  // Of the next folders among those, also last first.
  };

  FolderPage listing_of(const std::string& folder);
  void enter(std::string folder);

  std::vector<std::string> extensions_;
  std::vector<Level> levels_;
  std::size_t root_length_ = 0;
};

}  // namespace millstream::detail
