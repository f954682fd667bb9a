#pragma once

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

namespace millstream::remote {

/// What the MILLSTREAM_REMOTE_* variables say. A value that makes no sense is a RunFault.
struct Settings {
  static Settings from_environment();

  /// How long a connection may be silent.
  std::chrono::duration<double> timeout;
  /// How often a request is made, while no attempt gets any further.
  int attempts;
  /// Empty if there is no cache.
  std::string cache;
  std::uint64_t cache_size;
};

/// The first of these environment variables that is set and not empty, or else `fallback`.
std::string variable(std::initializer_list<const char*> names, std::string_view fallback = {});

/// Without the white space at either end.
std::string_view trimmed(std::string_view text);
/// With small letters in the place of ASCII's capitals.
std::string in_small_letters(std::string_view text);

}  // namespace millstream::remote
