#pragma once

#include <memory>
#include <string>

#include "millstream/pipeline/detail/files.hpp"

namespace millstream::detail {

/// Opens a file whose header or footer was read when it had the status `known`. Throws a RunFault if it has
/// changed or gone since.
inline std::unique_ptr<OpenFile> reopen_file(const std::string& path, const FileStatus& known) {
  std::unique_ptr<OpenFile> file;
  try {
    file = open_regular_file(path);
  } catch (const Error& error) {
    throw RunFault({error.file()}, {}, error.cause(), error.hint());
  }
  if (file->status().size != known.size || file->status().version != known.version)
    throw RunFault({path}, {}, "the file has changed since the reader was made");
  return file;
}

}  // namespace millstream::detail
