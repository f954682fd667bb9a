#include "shards/sharded_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <stdexcept>
#include <utility>

#include "millstream/pipeline/detail/fork.hpp"
#include "millstream/pipeline/detail/node.hpp"
#include "millstream/pipeline/detail/rewrites.hpp"
#include "millstream/pipeline/detail/tags.hpp"
#include "millstream/pipeline/mix.hpp"
#include "shards/shard_pass.hpp"
#include "storage/run_scope.hpp"

namespace millstream::detail {
namespace {

using ShardList = std::shared_ptr<const std::vector<Shard>>;

bool has_count(const Shard& shard) { return shard.samples.has_value(); }
bool can_seek(const Shard& shard) { return shard.seekable_bytes.has_value(); }

/// What the runs of one source share.
class ShardedData {
 public:
  ShardedData(std::shared_ptr<const ShardFormat> format, SourceOptions options, std::size_t strands)
      : format_(std::move(format)), options_(std::move(options)), strands_(strands) {}

  const SourceOptions& options() const { return options_; }

  ShardList shards() {
    if (ShardList known = load(counted_)) return known;
    auto shards = std::make_shared<const std::vector<Shard>>(format_->shards());
    if (std::ranges::all_of(*shards, has_count)) store(counted_, shards);
    return shards;
  }

  ShardPass begin_pass(Context& context, std::uint64_t shuffle) {
    ShardPass pass{.format = format_.get(), .shards = shards(), .shuffle = shuffle, .context = &context};
    const bool passes_over = context.window.first > 0 || context.window.share.ranks > 1;
    if (passes_over && !std::ranges::all_of(*pass.shards, has_count)) {
      if (ShardList found = load(found_)) pass.shards = std::move(found);
    }
    const auto uncounted = std::ranges::find_if_not(*pass.shards, has_count);
    pass.counted = uncounted == pass.shards->end();
    if (passes_over && !pass.counted && !warned_.exchange(true)) {
      context.warn(fmt::format("{}: the shard has no index, so {}; `millstream index` writes one",
                               to_string(Origin{uncounted->file}),
                               context.window.first > 0 ? "the samples before this place have to be read"
                                                        : "each rank reads all shards in its first epoch"));
    }

    const std::size_t usual = shuffle > 1 ? format_->usual_strands(*pass.shards) : 1;
    pass.strands = strands_ > 0 ? strands_ : usual;
    warn_of_split_strands(pass);
    Random random = context.random();
    pass.order = shard_order(pass.shards->size(), shuffle > 1, random);
    pass.key = random.bits();
    return pass;
  }

  /// With the counts that one pass has found, a rank's later passes leave out the shards of other ranks.
  void keep_counts(const ShardPass& pass, const std::vector<std::uint64_t>& counts) {
    if (counts.empty()) return;
    std::vector<Shard> shards = *pass.shards;
    for (std::size_t turn = 0; turn < counts.size(); ++turn) shards[pass.order[turn]].samples = counts[turn];
    store(found_, std::make_shared<const std::vector<Shard>>(std::move(shards)));
  }

 private:
  void warn_of_split_strands(const ShardPass& pass) {
    const auto ranks = static_cast<std::size_t>(pass.context->window.share.ranks);
    if (pass.shuffle == 1 || pass.shuffles_whole() || !pass.counted || pass.strands % ranks == 0) return;
    if (std::ranges::all_of(*pass.shards, can_seek) || warned_of_strands_.exchange(true)) return;
    pass.context->warn(fmt::format(
        "{}: {} ranks do not divide {} strands, so several ranks fetch each shard; give the source "
        "a multiple of {} as `strands`",
        options_.name, ranks, pass.strands, ranks));
  }

  ShardList load(const ShardList& list) {
    const std::scoped_lock lock(mutex_);
    return list;
  }

  void store(ShardList& list, ShardList shards) {
    const std::scoped_lock lock(mutex_);
    list = std::move(shards);
  }

  std::shared_ptr<const ShardFormat> format_;
  SourceOptions options_;
  std::size_t strands_;
  std::atomic<bool> warned_ = false;
  std::atomic<bool> warned_of_strands_ = false;
  ForkSafeMutex mutex_;
  ShardList counted_;  // By the format.
  ShardList found_;
};

struct ShardOffer final : Offer {
  ShardOffer(std::shared_ptr<ShardedData> data, bool shuffled) : data(std::move(data)), shuffled(shuffled) {}

  std::shared_ptr<ShardedData> data;
  bool shuffled;
};

Sequence<Record> read_sharded(Context* context, ShardedData* data, std::uint64_t shuffle) {
  const ShardPass pass = data->begin_pass(*context, shuffle);
  const bool seeks = pass.counted && std::ranges::all_of(*pass.shards, can_seek);
  const std::unique_ptr<ShardFeed> feed = seeks ? seeking_feed(pass) : streaming_feed(pass);
  std::vector<std::string_view> files(pass.order.size());
  while (true) {
    if (!feed->is_ready()) co_await std::suspend_always();
    std::optional<ShardFeed::Place> place = feed->next();
    if (!place) break;

    const Shard& shard = pass.at(place->turn);
    std::string_view& file = files[place->turn];
    if (file.empty()) file = context->begin_file(shard.file);
    const Origin origin{file, shard.first_line + place->number};
    Slot<Record> slot(Tag{(pass.order[place->turn] << 40U) + place->number, context->window.round, origin});
    if (!place->sample) {
      slot.tag.error = of_another_rank();
    } else if (const std::optional<Error>& error = place->sample->error) {
      slot.tag.error =
          std::make_exception_ptr(Error(origin, data->options().name, error->cause(), error->hint()));
    } else {
      slot.value = std::move(place->sample->record);
    }
    co_yield std::move(slot);
  }
  data->keep_counts(pass, feed->counts_found());
}

/// A source that shuffles counts among the random stages, in the place of the shuffle.
Chain sharded_chain(const std::shared_ptr<ShardedData>& data, std::optional<std::uint64_t> shuffle) {
  const SourceOptions& options = data->options();
  const auto make = [&](NodeHead&& head, BoundStart start) {
    head.random = shuffle.has_value();
    const auto known = std::make_shared<const SourceData>(options.file, options.fingerprint);
    return source_chain(std::move(head), {.seeks = true, .keeps_samples = true, .data = known},
                        std::move(start));
  };
  const auto body = [data, size = shuffle.value_or(1)](Context* context) {
    return read_sharded(context, data.get(), size);
  };
  const Reader<Record> records = serial_stage({options.name, options.version, Blocking::always}, make, body,
                                              [](Context& context, std::span<Port>) { return &context; });
  return with_offer(node_of(records), std::make_shared<ShardOffer>(data, shuffle.has_value()));
}

const Chain& before_maps(const Chain& chain) {
  const Chain* first = &chain;
  while ((*first)->apply() != nullptr) first = &(*first)->inputs.front();
  return *first;
}

/// Whether the stage gives the same samples for any order of its inputs. Those that seek choose by place, a
/// mix that ends early takes only the start of some inputs, and nothing is known of a user's own sequence.
bool takes_any_order(const Node& stage) {
  if (stage.apply() != nullptr) return true;
  if (stage.name == "mix" && stage.version.starts_with(version_of(Until::first_ends))) return false;
  return stage.keeps_samples() && !stage.seeks();
}

}  // namespace

std::vector<ShardSample> ShardFormat::read(std::size_t /*shard*/, std::uint64_t /*first*/,
                                           std::uint64_t /*end*/, std::size_t /*most_bytes*/) const {
  throw std::logic_error("the format has shards that seek, but does not override `read`");
}

Reader<Record> sharded_source(std::shared_ptr<const ShardFormat> format, const SourceOptions& options,
                              std::size_t strands) {
  if (strands > 256) throw std::invalid_argument(options.name + ": strands must be at most 256");
  SourceOptions own = options;
  own.version = version_of(options.version, strands);
  return Reader<Record>(
      sharded_chain(std::make_shared<ShardedData>(std::move(format), std::move(own), strands), std::nullopt));
}

Chain shuffled_in_strands(const Chain& input, std::size_t size) {
  const Chain& source = before_maps(input);
  const auto* offer = offered<ShardOffer>(source);
  if (offer == nullptr || offer->shuffled) return nullptr;
  return with_identity(rebased(input, *source, sharded_chain(offer->data, size)),
                       input->identity.then({"shuffle", version_of(size), true}));
}

Chain with_shards_in_random_order(const Chain& shuffled) {
  // The least shuffle that deals the shards at random. The buffer holds the samples, so the source need not.
  constexpr std::uint64_t least_shuffle = 2;
  if (const auto* offer = offered<ShardOffer>(shuffled))
    return offer->shuffled ? shuffled : sharded_chain(offer->data, least_shuffle);
  if (!takes_any_order(*shuffled)) return shuffled;

  std::vector<Chain> inputs = shuffled->inputs;
  for (Chain& input : inputs) input = with_shards_in_random_order(input);
  if (inputs == shuffled->inputs) return shuffled;
  const auto copy = std::make_shared<Node>(*shuffled);
  copy->inputs = std::move(inputs);
  return copy;
}

std::optional<std::uint64_t> sharded_length(const Chain& chain) {
  const auto* offer = offered<ShardOffer>(before_maps(chain));
  if (offer == nullptr) return std::nullopt;
  const ShardList shards = offer->data->shards();
  std::uint64_t length = 0;
  for (const Shard& shard : *shards) {
    if (!shard.samples) return std::nullopt;
    length += *shard.samples;
  }
  return length;
}

FileStatus read_range(const std::string& path, std::uint64_t offset, std::span<char> into) {
  return storage_for(path).read(path, offset, into, RunScope::stop());
}

}  // namespace millstream::detail
