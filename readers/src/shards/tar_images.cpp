#include <algorithm>
#include <utility>

#include "millstream/pipeline/detail/rewrites.hpp"
#include "millstream/pipeline/map.hpp"
#include "millstream/pipeline/shuffle.hpp"
#include "millstream/readers/detail/shard_images.hpp"
#include "millstream/readers/list_files.hpp"
#include "millstream/readers/tar_samples.hpp"
#include "shards/shard_files.hpp"

// The order of `tar_samples` is fixed by release 0.1, and has no strands that ranks could divide. But with an
// index, the samples' numbers can take the same way through the chain, and be exchanged for images at its
// end.
namespace millstream::detail {
namespace {

constexpr std::uint64_t ids_per_shard = std::uint64_t{1} << 40U;

/// The ids of `tar_samples`, in its order. Each slot's own id is that of the sample's first image.
Sequence<std::uint64_t> tar_ids(Source<std::uint64_t> source, const std::vector<Shard>* shards, bool shuffled,
                                Random random) {
  const std::vector<std::size_t> order = shard_order(shards->size(), shuffled, random);
  const std::size_t at_once = TarOptions().at_once;
  std::vector<std::pair<std::size_t, std::uint64_t>> strands;  // A place in the order, and a sample there.
  while (strands.size() < std::min(at_once, order.size())) strands.emplace_back(strands.size(), 0);
  for (std::size_t turn = 0; !strands.empty();) {
    turn %= strands.size();
    auto& [place, number] = strands[turn];
    for (; place < order.size() && number == (*shards)[order[place]].samples; number = 0) place += at_once;
    if (place >= order.size()) {
      strands.erase(strands.begin() + static_cast<std::ptrdiff_t>(turn));
      continue;
    }
    const std::uint64_t id = order[place] * ids_per_shard + number;
    source.begin_file((*shards)[order[place]].file);
    set_next_id(source, derived(id, 0));
    ++turn;
    co_yield source.slot(++number, [id] { return id; });
  }
}

FileBytes fetch_tar_image(const ShardFiles& files, std::uint64_t id) {
  const std::uint64_t number = id % ids_per_shard;
  Record sample = std::move(files.read(id / ids_per_shard, number, number + 1, 0).front().record);
  for (const Record::Field& field : sample) {
    auto* member = sample[field.name()].get_if<FileBytes>();
    if (member != nullptr && has_extension(member->path, image_extensions())) return std::move(*member);
  }
  throw RunFault("the shard has changed since its index was written");
}

Sequence<FileBytes> streamed_or_fetched(Input<FileBytes> streamed, Input<FileBytes> fetched) {
  const Context& context = context_of(streamed);
  const bool passes_over = context.window.first > 0 || context.window.share.ranks > 1;
  Input<FileBytes>& input = passes_over && !context.as_in_0_1 ? fetched : streamed;
  reopen(input, context.window);
  while (auto slot = co_await input) co_yield std::move(*slot);
}

}  // namespace

Reader<FileBytes> seeking_if_indexed(const Reader<FileBytes>& images, const std::vector<std::string>& shards,
                                     std::size_t buffer, const std::string& index) {
  const auto files = std::make_shared<const ShardFiles>(Container::tar, shards, index);
  std::vector<Shard> counted = files->shards();
  if (!files->seeks_single_images()) return images;

  const auto body = [counted = std::move(counted), buffer](Source<std::uint64_t> source, Random random) {
    return tar_ids(std::move(source), &counted, buffer > 1, random);
  };
  const Reader<FileBytes> fetched =
      add_source<std::uint64_t>({.name = "tar_index"}, body, {}, {.keeps_samples = true}) | shuffle(buffer) |
      map({.name = "read_sample", .blocking = Blocking::sometimes},
          [files](std::uint64_t id) { return fetch_tar_image(*files, id); });
  const Reader<FileBytes> either = add_sequence({.name = "seek"}, {.seeks = true, .keeps_samples = true},
                                                &streamed_or_fetched, images, fetched);
  return Reader<FileBytes>(with_identity(node_of(either), identity_of(node_of(images))));
}

}  // namespace millstream::detail
