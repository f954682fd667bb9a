#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "millstream/pipeline/detail/files.hpp"

// What the storages share with the code that chooses among them.
namespace millstream::detail {

/// As `storage_for`, but null for an unknown scheme.
Storage* find_storage(std::string_view path);

Storage& local_storage();
/// A local file or pipe that is already open.
std::unique_ptr<OpenFile> open_descriptor(std::unique_ptr<Descriptor> file);

[[noreturn]] inline void throw_changed(const std::string& path) {
  throw RunFault({path}, {}, "the file changed while it was being read");
}

inline void throw_if_stopped(const std::stop_token& stop, const std::string& path) {
  if (stop.stop_requested()) throw Error({path}, {}, "reading was stopped");
}

}  // namespace millstream::detail
