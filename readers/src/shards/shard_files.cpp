#include "shards/shard_files.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "millstream/pipeline/detail/descriptor_permit.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "millstream/pipeline/detail/urls.hpp"
#include "millstream/readers/list_files.hpp"
#include "records/shard_reader.hpp"
#include "shards/decoder_bytes.hpp"

namespace millstream::detail {
namespace {

/// S3 refuses a request for a key that does not exist, unless the user may list the bucket.
bool is_within_reach(const std::string& path) try {
  return kind_of(path) == FileKind::file;
} catch (const Error&) {
  return false;
}

/// One shard stands for all that may be compressed, since a look at each would take a request.
void count_tar_decoders(std::vector<Shard>& shards) {
  std::optional<std::size_t> bytes;
  for (Shard& shard : shards) {
    if (shard.seekable_bytes || has_extension(shard.file, {".tar", ".gz", ".tgz"})) continue;
    if (!bytes) bytes = decoder_bytes(shard.file);
    shard.cursor_bytes = *bytes;
  }
}

}  // namespace

ShardFiles::ShardFiles(Container container, const std::vector<std::string>& patterns, std::string index)
    : container_(container), files_(matching_shards(patterns)), folder_(std::move(index)) {
  require(!paths().empty(), "there must be at least one shard");
}

std::vector<Shard> ShardFiles::shards() const {
  // Data without an index costs one request.
  const bool looks = !folder_.empty() || (std::ranges::none_of(paths(), has_query) &&
                                          is_within_reach(index_path(paths().front(), folder_)));
  std::vector<std::optional<Indexed>> found(paths().size());
  if (looks) at_once(paths().size(), [&](std::size_t shard) { found[shard] = look_up(shard); });

  std::vector<Shard> shards;
  std::vector<Indexed> indexed;
  for (std::optional<Indexed>& index : found) {
    Shard& shard = shards.emplace_back(paths()[shards.size()]);
    if (!index) continue;
    shard.samples = index->header.samples;
    if (index->header.has_entries) shard.seekable_bytes = index->header.shard_bytes;
    indexed.push_back(std::move(*index));
  }
  if (container_ == Container::tar) count_tar_decoders(shards);
  const std::scoped_lock lock(mutex_);
  if (indexed.size() == paths().size()) indexed_.swap(indexed);
  return shards;
}

std::optional<ShardFiles::Indexed> ShardFiles::look_up(std::size_t shard) const {
  const std::string path = index_path(paths()[shard], folder_);
  const DescriptorPermit permit;
  const std::optional<IndexHeader> header = IndexHeader::read(path);
  if (!header && !folder_.empty())
    throw Error({path}, {}, "there is no such index", "write it with `millstream index`");
  if (!header) return std::nullopt;
  if (header->container != container_) {
    throw Error({paths()[shard]}, {},
                fmt::format("its index says that it is not a {} file",
                            container_ == Container::tar ? "tar" : "TFRecord"));
  }
  const bool is_on_server = is_remote(paths()[shard]);
  std::shared_ptr<const OpenFile> file =
      is_on_server ? files_.open(paths()[shard]) : open_regular_file(paths()[shard]);
  if (file->status().size != header->shard_bytes) throw stale(shard);
  return Indexed{*header, is_on_server ? std::move(file) : nullptr};
}

RunFault ShardFiles::stale(std::size_t shard, std::uint64_t line) const {
  return {{paths()[shard], line},
          {},
          "the shard has changed since its index was written",
          fmt::format("write {} again with `millstream index`", index_path(paths()[shard], folder_))};
}

bool ShardFiles::seeks_single_images() const {
  const std::scoped_lock lock(mutex_);
  return !indexed_.empty() && std::ranges::all_of(indexed_, [](const Indexed& shard) {
    return shard.header.has_entries && shard.header.single_images;
  });
}

std::unique_ptr<ShardCursor> ShardFiles::open(std::size_t shard, std::uint64_t first, Memory& /*memory*/,
                                              const std::stop_token& /*stop*/) const {
  std::unique_ptr<SampleFile> file = open_samples(container_, files_.open(paths()[shard]), paths()[shard]);
  while (first > 0 && file->next()) --first;
  return file;
}

/// Those of the samples from `first` up to `end`, and the one that follows.
std::vector<IndexEntry> ShardFiles::entries(std::size_t shard, const IndexHeader& header, std::uint64_t first,
                                            std::uint64_t end) const {
  constexpr std::uint64_t page_samples = 128;
  constexpr std::size_t most_pages = 4096;
  const std::string path = index_path(paths()[shard], folder_);
  const std::uint64_t start = first - first % page_samples;
  if (end > start + page_samples) return read_entries(path, header, first, end + 1);

  std::unique_lock lock(mutex_);
  auto page = pages_.find({shard, start});
  if (page == pages_.end()) {
    lock.unlock();
    std::vector read = read_entries(path, header, start, std::min(start + page_samples, header.samples) + 1);
    lock.lock();
    if (pages_.size() == most_pages) pages_.clear();
    page = pages_.try_emplace({shard, start}, std::move(read)).first;
  }
  const auto wanted = std::span(page->second).subspan(first - start, end - first + 1);
  return {wanted.begin(), wanted.end()};
}

std::vector<ShardSample> ShardFiles::read(std::size_t shard, std::uint64_t first, std::uint64_t end,
                                          std::size_t most_bytes) const {
  const std::string& path = paths()[shard];
  std::unique_lock lock(mutex_);
  const auto [header, file] = indexed_.at(shard);
  lock.unlock();

  const DescriptorPermit permit;
  const std::vector<IndexEntry> table = entries(shard, header, first, end);
  const auto bytes_of_first = [&table](std::size_t count) {
    return table[count].offset() - table[0].offset();
  };
  std::size_t count = 1;
  while (count + 1 < table.size() && bytes_of_first(count + 1) <= most_bytes) ++count;
  std::string bytes(bytes_of_first(count), '\0');
  if (file) {
    read_at(*file, table[0].offset(), bytes);
  } else if (read_range(path, table[0].offset(), bytes).size != header.shard_bytes) {
    throw stale(shard);
  }

  // These bytes could be read when the index was written, so any fault means that they have changed.
  std::vector<ShardSample> samples;
  try {
    const std::unique_ptr<SampleFile> part =
        container_ == Container::tar ? open_part_of_tar(path, bytes) : open_part_of_tfrecords(path, bytes);
    std::optional<ShardSample> sample;
    while ((sample = part->next()) && samples.size() < count && table[samples.size()].describes(*sample))
      samples.push_back(std::move(*sample));
    if (!sample && samples.size() == count) return samples;
  } catch (const Error&) {
    rethrow_if_run_fault();
  }
  throw stale(shard, first + samples.size() + 1);
}

Reader<Record> read_shard_files(const std::string& name, std::shared_ptr<const ShardFiles> files,
                                std::size_t strands) {
  const SourceOptions options{.name = name,
                              .fingerprint = [files] { return hash_names_and_sizes(files->paths()); }};
  return sharded_source(std::move(files), options, strands);
}

}  // namespace millstream::detail
