#include "millstream/readers/list_files.hpp"

#include <glob.h>
#include <strings.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "folder_walk.hpp"
#include "millstream/pipeline/source.hpp"

namespace millstream {
namespace {

namespace fs = std::filesystem;

/// A position knows a folder by the names in it, so moving it or repairing a file voids none.
SourceOptions folder_source(const char* name, const fs::path& folder, const ListFilesOptions& options) {
  const auto fingerprint = [folder, options] {
    detail::KeyMaker names;
    detail::FolderWalk walk(folder, options.extensions);
    while (const auto path = walk.next())
      names.bytes(walk.relative(*path).data(), walk.relative(*path).size());
    return names.key.low;
  };
  return {.name = name, .file = folder, .fingerprint = fingerprint, .blocking = Blocking::always};
}

std::vector<std::string> matches_of(const std::string& pattern) {
  std::error_code ignored;
  if (fs::exists(pattern, ignored) && !fs::is_directory(pattern, ignored)) return {pattern};

  glob_t matches{};
  const std::unique_ptr<glob_t, decltype(&globfree)> owner(&matches, globfree);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): only GLOB_TILDE makes it so.
  glob(pattern.c_str(), GLOB_BRACE | GLOB_MARK | GLOB_NOSORT, nullptr, &matches);
  std::vector<std::string> paths(matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
  std::erase_if(paths, [](const std::string& path) { return path.ends_with('/'); });
  if (paths.empty()) throw Error({pattern}, {}, "no file has that name, or matches it");
  std::ranges::sort(paths);
  paths.erase(std::ranges::unique(paths).begin(), paths.end());
  return paths;
}

}  // namespace

Reader<File> list_files(const fs::path& folder, const ListFilesOptions& options) {
  const auto body = [folder, options](Source<File> source) -> Sequence<File> {
    detail::FolderWalk walk(folder, options.extensions);
    while (const auto path = walk.next()) co_yield source.file_slot(*path, [&path] { return File{*path}; });
  };
  return source<File>(folder_source("list_files", folder, options), body);
}

std::vector<std::string> detail::matching_files(const std::vector<std::string>& patterns) {
  std::vector<std::string> paths;
  for (const std::string& pattern : patterns)
    std::ranges::move(matches_of(pattern), std::back_inserter(paths));
  return paths;
}

Reader<File> detail::glob_all(const std::vector<std::string>& patterns) {
  const auto body = [patterns](Source<File> source) -> Sequence<File> {
    const std::vector<std::string> paths = matching_files(patterns);
    for (const std::string& path : paths) co_yield source.file_slot(path, [&path] { return File{path}; });
  };
  const auto fingerprint = [patterns] { return key_of(matching_files(patterns), 0).low; };
  return source<File>({.name = "glob_files", .fingerprint = fingerprint, .blocking = Blocking::always}, body);
}

Reader<File> glob_files(const std::string& pattern) { return detail::glob_all({pattern}); }

bool detail::has_extension(const std::string& path, const std::vector<std::string>& extensions) {
  return std::ranges::any_of(extensions, [&](const std::string& extension) {
    return path.size() > extension.size() &&
           strcasecmp(extension.c_str(), &path[path.size() - extension.size()]) == 0;
  });
}

std::vector<std::string> class_names(const fs::path& folder) {
  std::vector<std::string> names = detail::sorted_entries(folder);
  std::erase_if(names, [](const std::string& name) { return !name.ends_with('/') || name == "__MACOSX/"; });
  for (std::string& name : names) name.pop_back();
  std::ranges::sort(names);
  return names;
}

Reader<Example<File, std::int32_t>> class_folders(const fs::path& folder, const ListFilesOptions& options) {
  using Labelled = Example<File, std::int32_t>;
  const auto body = [folder, options](Source<Labelled> source) -> Sequence<Labelled> {
    const std::vector<std::string> names = class_names(folder);
    if (names.empty()) throw Error({folder.native()}, {}, "there is no folder in it to be a class");
    for (std::int32_t label = 0; label < std::ssize(names); ++label) {
      detail::FolderWalk walk(folder / names[label], options.extensions);
      while (const auto path = walk.next())
        co_yield source.file_slot(*path, [&] { return Labelled{{*path}, label}; });
    }
  };
  return source<Labelled>(folder_source("class_folders", folder, options), body);
}

}  // namespace millstream
