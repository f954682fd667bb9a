#include "records/shard_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "millstream/pipeline/detail/urls.hpp"
#include "millstream/readers/detail/shard_images.hpp"
#include "millstream/readers/list_files.hpp"

namespace millstream::detail {
namespace {

std::size_t name_start(std::string_view path) { return path.rfind('/') + 1; }

/// The path up to the first dot of its name.
std::string_view sample_key(std::string_view path) {
  return path.substr(0, path.find('.', name_start(path)));
}

/// WebDataset passes over a file with no extension, such as README, and over metadata in __name__.
bool is_beside_samples(std::string_view path) {
  if (sample_key(path) == path) return true;
  if (path.starts_with("./")) path.remove_prefix(2);
  const std::string_view top = path.substr(0, path.find('/'));
  return top.size() >= 4 && top.starts_with("__") && top.ends_with("__");
}

}  // namespace

ShardReader::ShardReader(ByteStream stream, TarReader::EndBlocks end_blocks, TarContents contents)
    : path_(stream.name()), contents_(contents), tar_(std::move(stream), end_blocks), ahead_(next_member()) {}

std::optional<TarReader::Member> ShardReader::next_member() {
  while (std::optional<TarReader::Member> member = tar_.next()) {
    const std::string& path = member->path;
    if (path[name_start(path)] == '.') continue;
    if (contents_ != TarContents::samples || !is_beside_samples(path)) return member;
    passed_strays_ = true;
  }
  return std::nullopt;
}

std::optional<TarSample> ShardReader::next() {
  if (!ahead_) return std::nullopt;
  TarSample sample{std::string(sample_key(ahead_->path))};
  std::size_t bytes = 0;
  for (; ahead_ && sample_key(ahead_->path) == sample.key; ahead_ = next_member()) {
    const bool crowded = sample.members.size() == 1000;
    if (contents_ == TarContents::files &&
        (crowded || (bytes > 0 && bytes + ahead_->size > largest_group_of_files)))
      break;
    bytes += ahead_->size;
    if (crowded || bytes > 1U << 30U) {
      throw Error({path_}, {},
                  fmt::format("{}: the sample is over the limit of {}", ahead_->path,
                              crowded ? "1,000 members" : "1 GiB"));
    }
    sample.members.emplace_back(std::move(ahead_->path), tar_.contents());
  }
  return sample;
}

MatchedFiles matching_shards(const std::vector<std::string>& patterns) {
  MatchedFiles files = match_files(patterns);
  if (std::erase_if(files.paths, is_shard_index) > 0 && files.paths.empty())
    throw Error({patterns.front()}, {}, "this is an index, and not a shard");
  return files;
}

std::uint64_t hash_names_and_sizes(const std::vector<std::string>& shards) {
  std::vector<std::pair<std::string, std::uint64_t>> summary;
  summary.reserve(shards.size());
  for (const FileStatus& status : stat_files(shards))
    summary.emplace_back(file_name(shards[summary.size()]),
                         status.kind == FileKind::file ? status.size : UINT64_MAX);
  return key_of(summary, 0).low;
}

}  // namespace millstream::detail
