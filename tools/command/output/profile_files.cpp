#include "profile_files.hpp"

#include <unistd.h>

#include <algorithm>

#include "millstream/pipeline/detail/files.hpp"

namespace millstream::command {

void expect_writable(const ProfileFiles& files) {
  namespace fs = std::filesystem;
  for (const std::string& path : {files.html, files.trace}) {
    if (path.empty()) continue;
    detail::expect_local(path, "a file that is written");
    std::error_code failure;
    if (fs::exists(path, failure) && !fs::is_regular_file(path, failure))
      throw Error(path + ": not a regular file");
    const fs::path folder = fs::absolute(path).parent_path();
    fs::create_directories(folder, failure);
    if (failure) throw Error({path}, {}, failure.message());
    if (access(folder.c_str(), W_OK) != 0) detail::throw_file_error(path);
  }
}

void note_first_skips(OpenOptions& open, std::vector<std::string>& skips) {
  open.on_skip = [&skips, tell = open.on_skip, warn = open.on_warning](const Error& error) {
    const std::string message = error.what();
    if (skips.size() < Subject::most_skips && std::ranges::count(skips, message) == 0)
      skips.push_back(message);
    tell ? tell(error) : warn("skipped " + message);
  };
}

void save_profile(const ProfileFiles& files, const Subject& subject) {
  if (!files.trace.empty()) write_output(files.trace, outputs::trace, to_trace(subject.profile));
  if (!files.html.empty()) write_output(files.html, outputs::page, page_of(subject));
}

}  // namespace millstream::command
