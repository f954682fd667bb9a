#include "millstream/readers/list_files.hpp"

#include <strings.h>

#include <algorithm>
#include <utility>

#include "millstream/pipeline/sources.hpp"

namespace millstream {
namespace {

namespace fs = std::filesystem;

bool is_wanted(const fs::path& file, const std::vector<std::string>& extensions) {
  return extensions.empty() || std::ranges::any_of(extensions, [&](const std::string& extension) {
           return strcasecmp(extension.c_str(), file.extension().c_str()) == 0;
         });
}

std::vector<std::string> sorted_paths(const fs::path& folder, const ListFilesOptions& options) try {
  std::vector<std::string> paths;
  for (fs::recursive_directory_iterator entry(folder), end; entry != end; ++entry) {
    std::error_code ignored;  // A broken link is listed, and fails when it is read.
    if (entry->path().filename().native().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (!entry->is_directory(ignored) && is_wanted(entry->path(), options.extensions)) {
      paths.push_back(entry->path());
    }
  }
  std::ranges::sort(paths);
  return paths;
} catch (const fs::filesystem_error& error) {
  throw Error({error.path1().empty() ? folder.native() : error.path1().native()}, {}, error.code().message());
}

}  // namespace

Reader<File> list_files(const fs::path& folder, const ListFilesOptions& options) {
  return source<File>("list_files", [folder, options](Source<File> source) -> Sequence<File> {
    source.begin_file(folder);
    std::vector<std::string> paths = sorted_paths(folder, options);
    for (std::string& path : paths) {
      source.begin_file(path);
      co_yield source.slot(0, [&path] { return File{std::move(path)}; });
    }
  });
}

}  // namespace millstream
