#include "millstream/readers/tar_samples.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <strings.h>

#include <algorithm>
#include <utility>

#include "millstream/pipeline/detail/rewrites.hpp"
#include "millstream/pipeline/detail/shards.hpp"
#include "millstream/pipeline/source.hpp"
#include "records/shard_reader.hpp"

namespace millstream {
namespace {

using Shards = std::shared_ptr<const detail::MatchedFiles>;

/// Reads every `at_once`th shard, from `first`. Each strand draws the same order.
Sequence<TarSample> read_strand(Source<TarSample> source, Shards shards, std::size_t first,
                                TarOptions options, detail::TarContents contents, Random random) {
  const std::vector<std::size_t> order =
      detail::shard_order(shards->paths.size(), options.shuffle_shards, random);
  for (std::size_t place = first; place < order.size(); place += options.at_once) {
    const std::string& path = shards->paths[order[place]];
    source.begin_file(path);
    set_next_id(source, order[place] << 40U);
    detail::ShardReader shard(
        detail::ByteStream(shards->open(path), path, detail::ByteStream::Inflate::if_packed),
        detail::TarReader::EndBlocks::required, contents);
    for (std::uint64_t number = 1; auto sample = shard.next(); ++number)
      co_yield source.slot(number, [&sample] { return std::move(*sample); });
  }
}

Sequence<TarSample> in_turn(std::vector<Input<TarSample>> strands) {
  for (std::size_t turn = 0; !strands.empty();) {
    turn %= strands.size();
    if (auto slot = co_await strands[turn]) {
      co_yield std::move(*slot);
      ++turn;
    } else {
      strands.erase(strands.begin() + static_cast<std::ptrdiff_t>(turn));
    }
  }
}

}  // namespace

FileBytes* TarSample::find(std::string_view extension) {
  const std::string path = fmt::format("{}.{}", key, extension.substr(extension.starts_with('.') ? 1 : 0));
  const auto found = std::ranges::find_if(
      members, [&](const FileBytes& member) { return strcasecmp(member.path.c_str(), path.c_str()) == 0; });
  return found != members.end() ? &*found : nullptr;
}

FileBytes& TarSample::operator[](std::string_view extension) {
  if (FileBytes* member = find(extension)) return *member;
  std::vector<std::string_view> paths;
  paths.reserve(members.size());
  for (const FileBytes& member : members) paths.emplace_back(member.path);
  throw Error(fmt::format("the sample has no '{}', only {}", extension, fmt::join(paths, ", ")));
}

Reader<TarSample> tar_samples(const std::vector<std::string>& shards, const TarOptions& options) {
  return detail::read_shards(shards, options, detail::TarContents::samples);
}

Reader<TarSample> detail::read_shards(const std::vector<std::string>& shards, const TarOptions& options,
                                      TarContents contents) {
  detail::require(options.at_once > 0 && options.at_once <= 256,
                  "tar_samples: at_once must be from 1 to 256");
  const auto files = std::make_shared<const MatchedFiles>(matching_shards(shards));

  std::vector<Reader<TarSample>> strands;
  for (std::size_t first = 0; first < std::min(options.at_once, files->paths.size()); ++first) {
    SourceOptions strand{
        .name = "tar_samples", .version = version_of(options.shuffle_shards), .blocking = Blocking::always};
    if (first == 0) strand.fingerprint = [files] { return hash_names_and_sizes(files->paths); };
    const auto body = [=](Source<TarSample> source, Random random) {
      const bool strays = contents == TarContents::samples && context_of(source).as_in_0_1;
      return read_strand(std::move(source), files, first, options,
                         strays ? TarContents::samples_and_strays : contents, random);
    };
    const auto read = [&] {
      return node_of(add_source<TarSample>(strand, body, {}, {.keeps_samples = true}));
    };
    Chain samples = read();
    if (contents == TarContents::samples) {
      // Release 0.1 made samples of stray members too.
      const Identity with_strays = identity_of(samples);
      strand.version = version_of(options.shuffle_shards, "no strays");
      samples = with_alias_in_0_1(read(), with_strays);
    }
    strands.emplace_back(samples);
  }
  return add_sequence({.name = "interleave"}, {.keeps_samples = true}, &in_turn, strands);
}

}  // namespace millstream
