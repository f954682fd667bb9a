#include "records/shard_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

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

ShardReader::ShardReader(const std::string& path, TarContents contents)
    : path_(path), contents_(contents), tar_(path, TarReader::EndBlocks::required), ahead_(next_member()) {}

std::optional<TarReader::Member> ShardReader::next_member() {
  while (std::optional<TarReader::Member> member = tar_.next()) {
    const std::string& path = member->path;
    const bool hidden = path[name_start(path)] == '.';
    if (!hidden && (contents_ != TarContents::samples || !is_beside_samples(path))) return member;
  }
  return std::nullopt;
}

std::optional<TarSample> ShardReader::next() {
  if (!ahead_) return std::nullopt;
  TarSample sample{std::string(sample_key(ahead_->path))};
  std::size_t bytes = 0;
  for (; ahead_ && sample_key(ahead_->path) == sample.key; ahead_ = next_member()) {
    const bool crowded = sample.members.size() == 1000;
    if (contents_ == TarContents::files && (crowded || (bytes > 0 && bytes + ahead_->size > 64U << 20U)))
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

}  // namespace millstream::detail
