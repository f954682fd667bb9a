#include "files/patterns.hpp"

#include <glob.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <filesystem>
#include <memory>
#include <new>
#include <optional>
#include <string_view>

#include "millstream/pipeline/error.hpp"

namespace millstream::detail {
namespace {

using Paths = std::vector<std::string>;

bool names_a_file(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored) && !std::filesystem::is_directory(path, ignored);
}

Paths wildcard_matches(const std::string& pattern) {
  // A folder that cannot be listed has no match, unless the fault is the process's.
  static thread_local int shortage = 0;
  const auto stops = [](const char* /*folder*/, int code) {
    return shortage = code == EMFILE || code == ENFILE || code == ENOMEM ? code : 0;
  };
  glob_t matches{};
  const std::unique_ptr<glob_t, decltype(&globfree)> owner(&matches, globfree);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): only GLOB_TILDE makes it so.
  const int status = glob(pattern.c_str(), GLOB_MARK | GLOB_NOSORT, stops, &matches);
  if (status == GLOB_NOSPACE) throw std::bad_alloc();
  if (status == GLOB_ABORTED) throw_system_error(pattern, shortage);
  Paths paths(matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
  std::erase_if(paths, [](const std::string& path) { return path.ends_with('/'); });
  return paths;
}

/// The numbers of a range such as 008..011, which keep their leading zeros. Other text stands for itself.
Paths numbers_in(std::string_view text) {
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
      if (braces.choices.size() == 1) braces.choices = numbers_in(braces.choices.front());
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
  if (names_a_file(pattern)) {
    paths.push_back(pattern);
  } else if (const auto braces = Braces::first_in(pattern)) {
    for (const std::string& choice : braces->choices)
      add_matches(braces->before + choice + braces->after, required && braces->required, paths);
  } else {
    std::ranges::move(wildcard_matches(pattern), std::back_inserter(paths));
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
