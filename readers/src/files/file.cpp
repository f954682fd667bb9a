#include "millstream/readers/file.hpp"

#include <optional>
#include <utility>

#include "millstream/pipeline/detail/descriptor_permit.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "millstream/readers/detail/lmdb.hpp"

namespace millstream {
namespace {

std::optional<std::string> load_if_stored(const std::string& path) {
  const detail::DescriptorPermit permit;
  return detail::read_file_if_present(path, std::size_t{1} << 30U);
}

}  // namespace

std::uint64_t state_of(const File& file) {
  const FileStatus status = detail::stat_file(file.path);
  return detail::settled_state(status.kind == FileKind::absent ? detail::stat_lmdb_of(file.path) : status);
}

FileBytes load_file(File file) {
  std::optional<std::string> contents = load_if_stored(file.path);
  if (!contents) contents = detail::read_lmdb_record(file.path);
  if (!contents) detail::throw_absent(file.path);
  return {std::move(file.path), std::move(*contents)};
}

}  // namespace millstream
