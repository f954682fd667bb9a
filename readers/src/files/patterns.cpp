#include "files/patterns.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <string_view>

#include "millstream/pipeline/detail/files.hpp"
#include "millstream/pipeline/detail/urls.hpp"

namespace millstream::detail {
namespace {

using Paths = std::vector<std::string>;

bool names_a_file(const std::string& path) {
  const FileKind kind = kind_of(path);
  return kind == FileKind::file || kind == FileKind::pipe;
}

/// In a web address, a question mark starts the query, and brackets belong to a host.
bool has_wildcards(std::string_view pattern) {
  return without_query(pattern).find_first_of(is_web(pattern) ? "*" : "*?[\\") != std::string_view::npos;
}

/// A folder that cannot be listed has no entries, unless that is a fault of the run.
Paths entries_if_listable(const std::string& folder) try {
  return list_folder(folder.empty() ? "." : folder).names;
} catch (const Error&) {
  rethrow_if_run_fault();
  return {};
}

/// Adds the files below `folder`, which is empty or ends in a slash, that match `pattern`.
void add_wildcard_matches(std::string folder, std::string_view pattern, Paths& paths) {
  // The folders before the first wildcard need not be listed.
  const std::size_t wildcard = pattern.find_first_of("*?[\\");
  const std::size_t start = pattern.substr(0, wildcard).rfind('/') + 1;
  folder += pattern.substr(0, start);
  storage_for(folder);  // An unknown scheme is not just a folder without a match.

  const std::size_t slash = pattern.find('/', start);
  const bool wants_folders = slash != std::string_view::npos;
  const std::string part(pattern.substr(start, slash - start));
  // As a `*`, it would match one level of folders, and leave out the others unnoticed.
  if (part == "**") {
    throw Error({folder + std::string(pattern.substr(start))}, {}, "a pattern cannot reach any depth with **",
                "write a * for each level of folders, or give the folder itself, as to list_files");
  }
  // Listing is slower, but also finds a broken link.
  if (wildcard == std::string_view::npos && names_a_file(folder + part))
    return paths.push_back(folder + part);

  for (const std::string& entry : entries_if_listable(folder)) {
    if (entry.ends_with('/') != wants_folders) continue;
    if (fnmatch(part.c_str(), entry.substr(0, entry.find('/')).c_str(), FNM_PERIOD) != 0) continue;
    if (wants_folders) {
      add_wildcard_matches(folder + entry, pattern.substr(slash + 1), paths);
    } else {
      paths.push_back(folder + entry);
    }
  }
}

/// The numbers of a range such as 008..011, which keep their leading zeros. Other text stands for itself.
Paths numbers_in_range(std::string_view text) {
  const std::size_t dots = text.find("..");
  const std::string_view from = text.substr(0, dots);
  const std::string_view to = dots == std::string_view::npos ? "" : text.substr(dots + 2);
  const auto parse = [](std::string_view digits, std::uint64_t& number) {
    const auto [end, failure] = std::from_chars(digits.begin(), digits.end(), number);
    return failure == std::errc() && end == digits.end();
  };
  std::uint64_t first = 0;
  std::uint64_t last = 0;
  if (!parse(from, first) || !parse(to, last)) return {std::string(text)};
  if (first > last) std::swap(first, last);
  if (last - first >= 1'000'000)
    throw Error("the range {" + std::string(text) + "} has over a million numbers");

  const auto is_padded = [](std::string_view digits) { return digits.size() > 1 && digits.starts_with('0'); };
  const std::size_t width = is_padded(from) || is_padded(to) ? std::max(from.size(), to.size()) : 0;
  Paths numbers(last - first + 1);
  for (std::string& number : numbers) {
    number = std::to_string(first++);
    number.insert(0, width - std::min(width, number.size()), '0');
  }
  return numbers;
}

/// A pattern, cut at its first pair of braces.
struct Braces {
  static std::optional<Braces> first_in(const std::string& pattern) {
    Braces braces;
    std::size_t start = 0;
    for (std::size_t at = 0, depth = 0; at < pattern.size(); ++at) {
      const char c = pattern[at];
      if (c == '\\') ++at;
      if (c == '{' && depth++ == 0) {
        braces.before = pattern.substr(0, at);
        start = at + 1;
      }
      if (depth == 1 && (c == ',' || c == '}')) {
        braces.choices.push_back(pattern.substr(start, at - start));
        start = at + 1;
      }
      if (c != '}' || depth == 0) continue;
      if (--depth > 0) continue;
      braces.after = pattern.substr(start);
      braces.required = pattern.find_first_of("*?[") > at;
      if (braces.choices.size() == 1) braces.choices = numbers_in_range(braces.choices.front());
      return braces;
    }
    return std::nullopt;
  }

  std::string before;
  Paths choices;
  std::string after;
  /// In shard-{1,2}.tar each choice names a file. After a wildcard, as in *.{png,jpg}, it only may match.
  bool required = false;
};

void add_matches(const std::string& pattern, bool required, Paths& paths) {
  const std::size_t count = paths.size();
  const bool remote = is_remote(pattern);
  if (!remote && names_a_file(pattern)) {
    paths.push_back(pattern);
    return;
  }
  // A server is not asked about a name with braces, since it may answer 403 for what it does not have.
  if (const auto braces = Braces::first_in(pattern)) {
    for (const std::string& choice : braces->choices)
      add_matches(braces->before + choice + braces->after, required && braces->required, paths);
  } else if (remote && !has_wildcards(pattern)) {
    paths.push_back(pattern);
  } else {
    add_wildcard_matches({}, pattern, paths);
    if (remote && required && paths.size() == count && names_a_file(pattern)) paths.push_back(pattern);
  }
  if (required && paths.size() == count) throw Error({pattern}, {}, "no file has that name, or matches it");
}

}  // namespace

Paths files_matching(const std::string& pattern) {
  Paths paths;
  add_matches(pattern, true, paths);
  std::ranges::sort(paths);
  paths.erase(std::ranges::unique(paths).begin(), paths.end());
  return paths;
}

}  // namespace millstream::detail
