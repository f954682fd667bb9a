#include "millstream/readers/list_files.hpp"

#include <glob.h>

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

}  // namespace

Reader<File> list_files(const fs::path& folder, const ListFilesOptions& options) {
  const auto body = [folder, options](Source<File> source) -> Sequence<File> {
    detail::FolderWalk walk(folder, options.extensions);
    while (const auto path = walk.next()) co_yield source.file_slot(*path, [&path] { return File{*path}; });
  };
  return source<File>(folder_source("list_files", folder, options), body);
}

std::vector<std::string> detail::matching_files(const std::string& pattern) {
  std::error_code ignored;
  if (fs::exists(pattern, ignored) && !fs::is_directory(pattern, ignored)) return {pattern};

  glob_t matches{};
  const std::unique_ptr<glob_t, decltype(&globfree)> owner(&matches, globfree);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): only GLOB_TILDE makes it so.
  glob(pattern.c_str(), GLOB_BRACE | GLOB_MARK | GLOB_NOSORT, nullptr, &matches);
  std::vector<std::string> paths(matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
  std::erase_if(paths, [](const std::string& path) { return path.ends_with('/'); });
  if (paths.empty()) throw Error({pattern}, {}, "no file matches");
  std::ranges::sort(paths);
  paths.erase(std::ranges::unique(paths).begin(), paths.end());
  return paths;
}

Reader<File> glob_files(const std::string& pattern) {
  const auto body = [pattern](Source<File> source) -> Sequence<File> {
    const std::vector<std::string> paths = detail::matching_files(pattern);
    for (const std::string& path : paths) co_yield source.file_slot(path, [&path] { return File{path}; });
  };
  const auto fingerprint = [pattern] { return detail::key_of(detail::matching_files(pattern), 0).low; };
  return source<File>(
      {.name = "glob_files", .file = pattern, .fingerprint = fingerprint, .blocking = Blocking::always},
      body);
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
