#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "files/reopen.hpp"

namespace millstream::detail {

/// The paths that `matching_files` gives, with what servers said of them meanwhile.
struct MatchedFiles {
  /// Throws a RunFault if the file is on a server, and has changed or gone since it was matched.
  std::unique_ptr<OpenFile> open(const std::string& path) const {
    const auto known = on_servers.find(path);
    return known != on_servers.end() ? reopen_file(path, known->second) : open_file(path);
  }

  std::vector<std::string> paths;
  std::map<std::string, FileStatus> on_servers;
};

MatchedFiles match_files(const std::vector<std::string>& patterns);

}  // namespace millstream::detail
