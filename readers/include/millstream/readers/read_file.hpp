#pragma once

#include <string>
#include <utility>

#include "millstream/readers/detail/map_part.hpp"
#include "millstream/readers/example.hpp"
#include "millstream/readers/file.hpp"

namespace millstream {
namespace detail {

/// Errors name `stage`.
template <class T>
auto add_read(const Reader<T>& files, const std::string& field, const char* stage) {
  expect_no_field(stage, field);
  return map_input(files, {stage, version_of(), Blocking::sometimes}, &load_file);
}

Reader<Record> add_read(const Reader<Record>& records, const std::string& field, const char* stage);

}  // namespace detail

/// A stage that reads each `File`, of up to 1 GiB, into a `FileBytes`. A sample is a `File`, an `Example`
/// whose input is one, or a `Record` with the file in `field`. A field that already holds bytes stays as it
/// is. While the storage is seen to be slow, up to 64 reads are under way at once.
///
///     list_files("clips") | read_file() | map(parse_wav)
inline auto read_file(std::string field = detail::image_field) {
  return [field = std::move(field)]<class T>(const Reader<T>& reader) {
    static_assert(detail::holds<T, File>,
                  "read_file: the samples must be File, Example<File, Label> or Record");
    return detail::add_read(reader, field, "read_file");
  };
}

}  // namespace millstream
