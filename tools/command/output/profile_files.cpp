#include "profile_files.hpp"

#include <unistd.h>

#include "millstream/pipeline/detail/files.hpp"
#include "outputs.hpp"
#include "page.hpp"

namespace millstream::command {

void ProfileFiles::expect_writable() const {
  namespace fs = std::filesystem;
  for (const std::string& path : {html, trace}) {
    if (path.empty()) continue;
    std::error_code failure;
    if (fs::exists(path, failure) && !fs::is_regular_file(path, failure))
      throw Error(path + ": not a regular file");
    const fs::path folder = fs::absolute(path).parent_path();
    fs::create_directories(folder, failure);
    if (failure) throw Error({path}, {}, failure.message());
    if (access(folder.c_str(), W_OK) != 0) detail::throw_file_error(path);
  }
}

void ProfileFiles::save(const Subject& subject) const {
  if (!trace.empty()) write_output(trace, Output::trace, to_trace(subject.profile));
  if (!html.empty()) write_output(html, Output::page, page_of(subject));
}

}  // namespace millstream::command
