#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

#include "millstream/pipeline/error.hpp"

namespace ms = millstream;

inline std::string_view as_text(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

inline void expect(bool condition, const char* claim) {
  if (!condition) throw std::logic_error(claim);
}

/// Bad input may be refused with an Error. Any other exception escapes, and is a finding.
template <class Read>
std::optional<std::invoke_result_t<Read>> unless_refused(const Read& read) {
  try {
    return read();
  } catch (const ms::Error&) {
    return std::nullopt;
  }
}

/// The path of a file in memory, which holds `contents` until the next call.
inline std::string file_of(std::string_view contents) {
  static const int file = memfd_create("input", MFD_CLOEXEC);
  expect(ftruncate(file, 0) == 0 && pwrite(file, contents.data(), contents.size(), 0) == std::ssize(contents),
         "the input can be written");
  return "/proc/self/fd/" + std::to_string(file);
}
