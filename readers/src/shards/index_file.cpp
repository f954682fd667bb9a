#include "shards/index_file.hpp"

#include <algorithm>
#include <bit>

#include "millstream/pipeline/detail/crc32c.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "millstream/pipeline/detail/urls.hpp"
#include "millstream/readers/detail/shard_images.hpp"
#include "millstream/readers/file.hpp"

namespace millstream::detail {
namespace {

static_assert(std::endian::native == std::endian::little && sizeof(IndexEntry) == 8);

constexpr std::uint16_t index_version = 1;

[[noreturn]] void throw_damaged_index(const std::string& path) {
  throw RunFault({path}, {}, "not a shard's index, or one that is cut short or damaged",
                 "remove it, and write it again with `millstream index`");
}

std::uint64_t size_of_index(const IndexHeader& header) {
  return IndexHeader::size + (header.has_entries ? (header.samples + 1) * sizeof(IndexEntry) : 0);
}

}  // namespace

bool is_shard_index(const std::string& path) { return without_query(path).ends_with(index_extension); }

std::string index_path(const std::string& shard, const std::string& folder) {
  return folder.empty() ? shard + std::string(index_extension)
                        : path_in(folder, file_name(shard).append(index_extension));
}

std::string IndexHeader::bytes() const {
  std::string bytes(index_magic);
  const auto add = [&bytes](auto number) {
    bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
  };
  add(index_version);
  add(container);
  add(static_cast<std::uint8_t>((has_entries ? 1 : 0) + (single_images ? 2 : 0)));
  add(shard_bytes);
  add(samples);
  add(crc32c(bytes));
  return bytes;
}

std::optional<IndexHeader> IndexHeader::read(const std::string& path) {
  const FileStatus status = stat_file(path);
  if (status.kind != FileKind::file) return std::nullopt;
  if (status.size < size) throw_damaged_index(path);
  std::string stored(size, '\0');
  read_range(path, 0, stored);
  const std::string_view bytes = stored;
  if (bytes.starts_with(index_magic) && number_in<std::uint16_t>(bytes.substr(8)) > index_version)
    throw RunFault({path}, {}, "the index was written by a later version of Millstream");

  const auto flags = static_cast<std::uint8_t>(bytes[11]);
  const IndexHeader header{static_cast<Container>(bytes[10]), (flags & 1U) != 0, (flags & 2U) != 0,
                           number_in<std::uint64_t>(bytes.substr(12)),
                           number_in<std::uint64_t>(bytes.substr(20))};
  // Writing it again is the check of every field.
  if (header.bytes() != bytes || header.samples >= IndexEntry::offset_limit ||
      size_of_index(header) != status.size)
    throw_damaged_index(path);
  return header;
}

IndexEntry::IndexEntry(std::uint64_t offset, const ShardSample& sample) {
  std::uint32_t crc = 0;
  for (const Record::Field& field : sample.record) {
    if (const auto* key = field.value.get_if<std::string>()) crc = crc32c(*key, crc);
    if (const auto* member = field.value.get_if<FileBytes>()) crc = crc32c(member->contents, crc);
    if (const auto* data = field.value.get_if<SharedBytes>()) crc = crc32c(data->view(), crc);
  }
  bits_ = offset + crc * offset_limit;
}

std::vector<IndexEntry> read_entries(const std::string& path, const IndexHeader& header, std::uint64_t first,
                                     std::uint64_t end) {
  std::vector<IndexEntry> entries(end - first);
  const FileStatus status =
      read_range(path, IndexHeader::size + first * sizeof(IndexEntry),
                 {reinterpret_cast<char*>(entries.data()), entries.size() * sizeof(IndexEntry)});
  if (status.size != size_of_index(header))
    throw RunFault({path}, {}, "the file changed while it was being read");
  if (!std::ranges::is_sorted(entries, {}, &IndexEntry::offset) ||
      entries.back().offset() > header.shard_bytes)
    throw_damaged_index(path);
  return entries;
}

}  // namespace millstream::detail
