#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "millstream/pipeline/detail/files.hpp"

// What the storages share with the code that chooses among them.
namespace millstream::detail {

/// As `storage_for`, but null for an unknown scheme.
Storage* find_storage(std::string_view path);

/// One of the module that speaks HTTP.
class RemoteStorage : public Storage {
 public:
  /// As `read_file_if_present`. It saves the round trip that opening the file would take.
  virtual std::optional<std::string> read_whole(const std::string& path, std::size_t limit,
                                                const std::stop_token& stop) = 0;
};

Storage& local_storage();
/// A local file or pipe that is already open.
std::unique_ptr<OpenFile> open_descriptor(std::unique_ptr<Descriptor> file);

/// Refuses to hold a file of `size` bytes whole, if that is over `limit`.
void expect_within(std::size_t limit, std::uint64_t size, const std::string& path);

[[noreturn]] inline void throw_changed(const std::string& path) {
  throw RunFault({path}, {}, "the file changed while it was being read");
}

inline void throw_if_stopped(const std::stop_token& stop, const std::string& path) {
  if (stop.stop_requested()) throw Error({path}, {}, "reading was stopped");
}

}  // namespace millstream::detail
