#include "millstream/readers/list_files.hpp"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "files/folder_walk.hpp"
#include "files/matched_files.hpp"
#include "files/patterns.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "millstream/pipeline/detail/urls.hpp"
#include "millstream/pipeline/source.hpp"
#include "millstream/readers/detail/probe_files.hpp"

namespace millstream {
namespace {

namespace fs = std::filesystem;

/// A walk that hashes the names as it gives them. A position knows a folder by those, so moving it or
/// repairing a file voids none.
class Listing {
 public:
  explicit Listing(detail::FolderWalk walk, detail::KeyMaker names = {})
      : walk_(std::move(walk)), names_(names) {}

  std::optional<std::string> next() {
    const std::scoped_lock lock(mutex_);
    std::optional<std::string> path = walk_.next();
    if (path) names_.bytes(relative(*path).data(), relative(*path).size());
    return path;
  }

  std::string_view relative(std::string_view path) const { return walk_.relative(path); }

  /// Of the names that were given and those still to come. Safe on any thread.
  std::uint64_t fingerprint() const {
    std::unique_lock lock(mutex_);
    Listing rest(walk_, names_);
    lock.unlock();
    while (rest.next()) continue;
    return rest.names_.key.low;
  }

 private:
  mutable std::mutex mutex_;
  detail::FolderWalk walk_;
  detail::KeyMaker names_;
};

std::shared_ptr<Listing> begin_listing(detail::FolderWalk walk, const detail::Context& context) {
  auto listing = std::make_shared<Listing>(std::move(walk));
  context.describe_listing([listing] { return listing->fingerprint(); });
  return listing;
}

template <class T, class Body>
Reader<T> folder_source(const char* name, const fs::path& folder, const ListFilesOptions& options, Body body,
                        const detail::Fingerprint& in_0_1 = {}) {
  const auto walk = [folder, options] { return detail::FolderWalk(folder, options.extensions); };
  SourceOptions source{.name = name,
                       .file = folder,
                       .fingerprint = [walk] { return Listing(walk()).fingerprint(); },
                       .blocking = Blocking::always};
  for (const std::string& label : options.classes) source.version += label + '/';
  const auto probes = [walk] {
    std::optional<detail::FolderWalk> files;
    return detail::probe_files([&] { return (files ? *files : files.emplace(walk())).next(); });
  };
  return detail::add_source<T>(source, std::move(body), {.probes = probes, .fingerprint_in_0_1 = in_0_1});
}

/// As `matching_files`, but a server is not asked for each file, which would double the requests for loose
/// ones.
std::vector<std::string> named_files(const std::vector<std::string>& patterns) {
  std::vector<std::string> paths;
  for (const std::string& pattern : patterns)
    std::ranges::move(detail::files_matching(pattern), std::back_inserter(paths));
  return paths;
}

/// A position outlasts a URL's signature.
std::uint64_t hash_of_paths(std::vector<std::string> paths) {
  for (std::string& path : paths) {
    if (detail::is_remote(path)) path = detail::without_secrets(path);
  }
  return detail::key_of(paths, 0).low;
}

std::vector<std::string> classes_among(std::vector<std::string> entries) {
  std::erase_if(entries, [](const std::string& name) { return !name.ends_with('/') || name == "__MACOSX/"; });
  for (std::string& name : entries) name.pop_back();
  std::ranges::sort(entries);
  return entries;
}

using ClassLabels = std::map<std::string, std::int32_t, std::less<>>;

ClassLabels label_classes(const fs::path& folder, const std::vector<std::string>& found,
                          const std::vector<std::string>& given) {
  if (found.empty()) throw Error({folder.native()}, {}, "there is no folder in it to be a class");
  ClassLabels labels;
  for (const std::string& name : given.empty() ? found : given) {
    if (!labels.emplace(name, labels.size()).second)
      throw Error(fmt::format("the class '{}' is given twice", name));
  }
  for (const std::string& name : found) {
    if (labels.contains(name)) continue;
    throw Error({(folder / name).native()}, {},
                fmt::format("the folder is not among the {} classes", labels.size()),
                "rename it to its class, or move it away");
  }
  return labels;
}

}  // namespace

Reader<File> list_files(const fs::path& folder, const ListFilesOptions& options) {
  detail::require(options.classes.empty(), "list_files: only class_folders takes classes");
  return detail::list_more_files(folder, options.extensions, options.extensions);
}

Reader<File> detail::list_more_files(const fs::path& folder, const std::vector<std::string>& extensions,
                                     const std::vector<std::string>& in_0_1) {
  const auto body = [=](Source<File> source) -> Sequence<File> {
    const Context& context = context_of(source);
    const auto files = begin_listing({folder, context.as_in_0_1 ? in_0_1 : extensions}, context);
    while (const auto path = files->next()) co_yield source.file_slot(*path, [&path] { return File{*path}; });
  };
  Fingerprint as_in_0_1;
  if (in_0_1 != extensions) as_in_0_1 = [=] { return Listing(FolderWalk(folder, in_0_1)).fingerprint(); };
  return folder_source<File>("list_files", folder, {extensions}, body, as_in_0_1);
}

detail::MatchedFiles detail::match_files(const std::vector<std::string>& patterns) {
  MatchedFiles files{named_files(patterns)};
  if (std::ranges::none_of(files.paths, is_remote)) return files;
  const std::vector<FileStatus> statuses = stat_files(files.paths);
  for (std::size_t i = 0; i < statuses.size(); ++i) {
    const std::string& path = files.paths[i];
    if (statuses[i].kind == FileKind::absent) throw_absent(path);
    if (is_remote(path)) files.on_servers.emplace(path, statuses[i]);
  }
  return files;
}

std::vector<std::string> detail::matching_files(const std::vector<std::string>& patterns) {
  return match_files(patterns).paths;
}

Reader<File> detail::glob_all(const std::vector<std::string>& patterns) {
  const auto body = [patterns](Source<File> source) -> Sequence<File> {
    const std::vector<std::string> paths = named_files(patterns);
    context_of(source).describe_listing([hash = hash_of_paths(paths)] { return hash; });
    for (const std::string& path : paths) co_yield source.file_slot(path, [&path] { return File{path}; });
  };
  const auto fingerprint = [patterns] { return hash_of_paths(named_files(patterns)); };
  const auto probes = [patterns] {
    std::optional<std::vector<std::string>> paths;
    std::size_t next = 0;
    return probe_files([&] {
      if (!paths) paths = named_files(patterns);
      return next < paths->size() ? std::optional((*paths)[next++]) : std::nullopt;
    });
  };
  return add_source<File>({.name = "glob_files", .fingerprint = fingerprint, .blocking = Blocking::always},
                          body, {.probes = probes});
}

Reader<File> glob_files(const std::string& pattern) { return detail::glob_all({pattern}); }

bool detail::has_extension(const std::string& path, const std::vector<std::string>& extensions) {
  const std::size_t end = without_query(path).size();
  return std::ranges::any_of(extensions, [&](const std::string& extension) {
    return end > extension.size() &&
           strncasecmp(extension.c_str(), &path[end - extension.size()], extension.size()) == 0;
  });
}

std::vector<std::string> class_names(const fs::path& folder) {
  return classes_among(detail::sorted_entries(folder));
}

Reader<Example<File, std::int32_t>> class_folders(const fs::path& folder, const ListFilesOptions& options) {
  using Labelled = Example<File, std::int32_t>;
  const auto body = [folder, options](Source<Labelled> source) -> Sequence<Labelled> {
    detail::FolderWalk walk(folder, options.extensions);
    const ClassLabels labels = label_classes(folder, classes_among(walk.top()), options.classes);
    // The fingerprint goes in the order of the paths. If the classes do not, it needs a walk of its own.
    if (detail::FolderWalk by_path = walk; walk.order_top_by_name())
      context_of(source).describe_listing(
          [hash = Listing(std::move(by_path)).fingerprint()] { return hash; });

    const auto files = begin_listing(std::move(walk), context_of(source));
    while (const auto path = files->next()) {
      const std::string_view name = files->relative(*path);
      const std::size_t slash = name.find('/');
      const auto label = slash == std::string_view::npos ? labels.end() : labels.find(name.substr(0, slash));
      if (label != labels.end())
        co_yield source.file_slot(*path, [&] { return Labelled{{*path}, label->second}; });
    }
  };
  return folder_source<Labelled>("class_folders", folder, options, body);
}

}  // namespace millstream
