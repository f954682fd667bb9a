#include "millstream/readers/index_shards.hpp"

#include <fmt/format.h>

#include <array>
#include <map>

#include "millstream/pipeline/detail/byte_stream.hpp"
#include "millstream/pipeline/detail/descriptor_permit.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "millstream/pipeline/sources.hpp"
#include "millstream/readers/detail/shard_images.hpp"
#include "records/shard_reader.hpp"
#include "shards/index_file.hpp"

namespace millstream {
namespace detail {
namespace {

struct Sniffed {
  bool is_tfrecord = false;
  bool is_packed = false;
};

Sniffed sniff_shard(const std::string& path) {
  const std::string stored = first_bytes(path, tfrecord_head);
  if (starts_a_tfrecord(stored)) return {.is_tfrecord = true};
  if (!ByteStream::is_packed(stored)) return {.is_tfrecord = stored.empty()};
  std::array<char, tfrecord_head> room{};
  const std::string_view start(room.data(), ByteStream(path).read(room));
  return {.is_tfrecord = start.empty() || starts_a_tfrecord(start), .is_packed = true};
}

IndexedShard write_index(const std::string& shard, const std::string& path) {
  const DescriptorPermit permit;
  const FileStatus before = open_regular_file(shard)->status();
  const Sniffed sniffed = sniff_shard(shard);
  IndexHeader header{.container = sniffed.is_tfrecord ? Container::tfrecord : Container::tar,
                     .has_entries = !sniffed.is_packed && before.size < IndexEntry::offset_limit,
                     .shard_bytes = before.size};
  const std::unique_ptr<SampleFile> file = open_samples(header.container, open_file(shard), shard);
  std::vector<IndexEntry> entries;
  for (auto offset = file->offset(); const auto sample = file->next(); offset = file->offset()) {
    ++header.samples;
    header.has_entries = header.has_entries && offset;
    if (header.has_entries) entries.emplace_back(offset.value_or(0), *sample);
  }
  if (header.has_entries) entries.emplace_back(before.size);
  header.single_images = file->has_only_single_images();
  if (stat_file(shard).version != before.version)
    throw RunFault({shard}, {}, "the file changed while it was being read");

  replace_file(path, header.bytes().append(reinterpret_cast<const char*>(entries.data()),
                                           entries.size() * sizeof(IndexEntry)));
  return {shard, path, header.samples, header.has_entries};
}

/// Refuses all that can be known to fail before any shard is read.
void check_outputs(const std::vector<std::string>& shards, const std::string& folder) {
  expect_local(folder, "the folder for indexes");
  std::map<std::string, const std::string*> writers;
  for (const std::string& shard : shards) {
    if (folder.empty() && has_scheme(shard)) {
      throw Error({shard}, {}, "an index cannot be written beside a remote shard",
                  "give a local folder for the indexes, and then upload them beside the shards, or name that "
                  "folder when you read");
    }
    const std::string path = index_path(shard, folder);
    if (const auto [first, is_new] = writers.emplace(path, &shard); !is_new && *first->second != shard) {
      throw Error({shard}, {},
                  fmt::format("{} has the same name, so their indexes would too", *first->second),
                  "keep each index beside its shard");
    }
    const std::string start = first_bytes(path, index_magic.size());
    if (!start.empty() && start != index_magic)
      throw Error({path}, {}, "the file is not a shard's index, and so is not replaced");
  }
}

}  // namespace

bool holds_tfrecords(const std::string& path) {
  return !first_bytes(path, 1).empty() && sniff_shard(path).is_tfrecord;
}

}  // namespace detail

std::vector<IndexedShard> index_shards(const std::vector<std::string>& shards, const std::string& folder,
                                       const std::function<void()>& on_wait) {
  const std::vector<std::string> paths = detail::matching_shards(shards).paths;
  detail::check_outputs(paths, folder);
  std::vector<IndexedShard> written(paths.size());
  const auto write = [&](std::int64_t number) {
    written[number] = detail::write_index(paths[number], detail::index_path(paths[number], folder));
    return number;
  };
  const auto numbers =
      range(std::ssize(paths)) | map({.name = "index", .blocking = Blocking::sometimes}, write);
  const OpenOptions options{.chunk_size = 1, .stall_after = std::chrono::hours(1), .on_wait = on_wait};
  for ([[maybe_unused]] const std::int64_t number : numbers.open(options)) continue;
  return written;
}

}  // namespace millstream
