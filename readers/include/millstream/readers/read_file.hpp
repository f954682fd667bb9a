#pragma once

#include "millstream/readers/example.hpp"
#include "millstream/readers/file.hpp"

namespace millstream {

/// Turns File into FileBytes, alone or as the input of an Example. While the storage is seen to be slow, it
/// has up to 64 reads under way.
///
///     list_files("clips") | read_file() | map(parse_wav)
inline auto read_file() {
  return []<class T>(const Reader<T>& reader) {
    static_assert(detail::holds<T, File>, "read_file: the samples must be File or Example<File, Label>");
    return detail::map_input(reader, {"read_file", detail::version_of(), Blocking::sometimes}, &load_file);
  };
}

}  // namespace millstream
