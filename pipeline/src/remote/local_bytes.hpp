#pragma once

#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <span>
#include <system_error>

#include "millstream/pipeline/detail/files.hpp"

// The local files in which downloads are kept. What goes wrong with those is no fault of a sample's.
namespace millstream::remote {

[[noreturn]] inline void throw_local_fault(const std::string& name, int code = errno) {
  throw RunFault({name}, {}, "a download cannot be kept here: " + std::generic_category().message(code));
}

/// False if the file ends first.
inline bool read_bytes(const detail::Descriptor& file, std::uint64_t offset, std::span<char> into) {
  while (!into.empty()) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(pread(file.get(), into.data(), into.size(), static_cast<off_t>(offset)));
    if (count < 0) throw_local_fault(file.name());
    if (count == 0) return false;
    into = into.subspan(count);
    offset += count;
  }
  return true;
}

inline void write_bytes(const detail::Descriptor& file, std::uint64_t offset, std::span<const char> bytes) {
  while (!bytes.empty()) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(pwrite(file.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset)));
    if (count < 0) throw_local_fault(file.name());
    bytes = bytes.subspan(count);
    offset += count;
  }
}

}  // namespace millstream::remote
