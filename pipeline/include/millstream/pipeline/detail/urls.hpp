#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "millstream/pipeline/storage.hpp"

// Paths whose files lie on a server.
namespace millstream::detail {

/// Whether `path` starts with http:// or https://. Only such a path has a query and percent-encoding.
bool is_web(std::string_view path);
/// Whether `path` starts with http://, https://, s3:// or hf://.
bool is_remote(std::string_view path);

/// What `without_secrets` puts in the place of a secret.
inline constexpr std::string_view left_out = "...";
/// A path or a message, fit to be shown or stored: each URL in it loses its password and its query.
std::string without_secrets(std::string_view text);

/// The path up to its query, which is where its extension ends.
std::string_view without_query(std::string_view path);
/// A signed URL opens one file only, so nothing can be looked for beside it.
inline bool has_query(std::string_view path) { return without_query(path).size() < path.size(); }
/// The last part of a path, which is the same in any storage and under any signature.
std::string file_name(std::string_view path);
/// The path of the file that is called `name` in `folder`, or below it. A folder's query moves to the end.
std::string path_in(std::string_view folder, std::string_view name);

/// Encodes all but letters, digits, "-._~" and the characters in `kept`.
std::string percent_encoded(std::string_view text, std::string_view kept = {});
/// A percent sign that starts no code stands for itself.
std::string percent_decoded(std::string_view text);

/// The fingerprint of a source that reads the file which its options name. For any other source, a URL there
/// is a mere label, and its server is never asked about it.
struct OfItsFile {
  std::uint64_t operator()() const { return hash(); }

  std::function<std::uint64_t()> hash;
};

/// Calls `work` with each number below `count`, on up to 32 threads, whose reads stop when the caller's
/// would. The first exception stops the other calls, and is thrown.
void at_once(std::size_t count, const std::function<void(std::size_t)>& work);
/// `stat_file` for each path. Servers are asked about many at once.
std::vector<FileStatus> stat_files(const std::vector<std::string>& paths);

/// From now on, every thread calls `attend` twenty times a second while it waits for a server, and gives up
/// if that throws. Outside a run, nothing else could end the wait.
void attend_while_waiting(void (*attend)());

}  // namespace millstream::detail
