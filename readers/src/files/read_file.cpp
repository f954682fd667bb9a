#include "millstream/readers/read_file.hpp"

#include <utility>

namespace millstream {

void columns(const FileBytes& file, Columns& out, std::string_view name) { out.ragged(name, file.contents); }

Reader<Record> detail::add_read(const Reader<Record>& records, const std::string& field, const char* stage) {
  const auto read = [field](FieldValue& value, Random&) {
    if (auto* file = value.get_if<File>()) {
      value = load_file(std::move(*file));
    } else if (value.get_if<FileBytes>() == nullptr && value.get_if<SharedBytes>() == nullptr) {
      refuse_field(field, value, "a file or bytes");
    }
  };
  return map_field(watching_files(records), field,
                   {stage, version_on(field, version_of()), Blocking::sometimes}, false, read);
}

}  // namespace millstream
