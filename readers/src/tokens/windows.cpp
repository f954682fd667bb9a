#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <numeric>

#include "millstream/pipeline/batching.hpp"
#include "millstream/pipeline/detail/batch_offer.hpp"
#include "millstream/pipeline/detail/descriptor_permit.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "millstream/pipeline/detail/node.hpp"
#include "millstream/pipeline/detail/urls.hpp"
#include "millstream/pipeline/map.hpp"
#include "millstream/pipeline/source.hpp"
#include "millstream/readers/list_files.hpp"
#include "millstream/readers/tokens.hpp"
#include "tokens/keyed_order.hpp"
#include "tokens/token_file.hpp"
#include "tokens/widen.hpp"

namespace millstream {
namespace {

using detail::in_keyed_order;
using detail::TokenFile;

/// Where a window lies. Like a File, it tells a cache which file it is of, and in what state.
struct TokenSpot {
  const TokenFile* file = nullptr;
  std::uint64_t file_key = 0;
  std::uint64_t first = 0;
  std::int64_t length = 0;
};

auto fields(TokenSpot& spot) { return std::tie(spot.file_key, spot.first, spot.length); }
std::uint64_t state_of(const TokenSpot& spot) { return spot.file->state(); }

/// The files of one or more sets, whose windows are numbered in one series.
class Corpus {
 public:
  Corpus(const char* stage, const std::vector<TokenSet>& sets, const TokenOptions& options)
      : stage_(stage), length_(options.length), stride_(options.stride > 0 ? options.stride : length_) {
    detail::require(options.length > 0 && options.length <= 1 << 28,
                    "the length of a window of tokens must be from 1 to 2^28");
    detail::require(options.stride >= 0, "the stride of windows of tokens must not be negative");
    detail::require(!options.stored || detail::is_token_type(*options.stored),
                    "stored tokens must be uint8, or integers of 16 bits or more");
    for (const TokenSet& set : sets) add(set.files, options.stored);
  }

  std::uint64_t first_of(std::size_t set) const { return set_starts_[set]; }
  std::uint64_t size_of(std::size_t set) const { return set_starts_[set + 1] - set_starts_[set]; }

  /// The run keeps these names for origins to point at.
  std::vector<std::string_view> names_in(detail::Context& context) const {
    std::vector<std::string_view> names;
    names.reserve(files_.size());
    for (const auto& file : files_) names.push_back(context.begin_file(file->path()));
    return names;
  }

  Slot<TokenSpot> slot(std::uint64_t window, Tag tag, std::span<const std::string_view> names) const {
    const std::size_t index = std::ranges::upper_bound(file_starts_, window) - file_starts_.begin() - 1;
    const std::uint64_t number = window - file_starts_[index];
    tag.origin = {names[index], number + 1};
    return {std::move(tag), TokenSpot{files_[index].get(), files_[index]->key(), number * stride_,
                                      static_cast<std::int64_t>(length_)}};
  }

  SourceOptions source_options(const std::string& settings) const {
    return {.name = stage_,
            .version = detail::version_of(length_, stride_, settings),
            .fingerprint = [hash = fingerprint_] { return hash; }};
  }

  bool is_local() const {
    return std::ranges::none_of(files_, [](const auto& file) { return detail::has_scheme(file->path()); });
  }

 private:
  void add(const std::vector<std::string>& patterns, std::optional<DType> stored) {
    // A shuffle visits all files in turn, and a process may often have only 1,024 open. A remote file holds
    // no descriptor, and opening it again would take a request.
    constexpr std::size_t most_kept_open = 128;
    detail::require(!patterns.empty(), "there must be at least one file of tokens");
    const std::vector<std::string> paths = detail::matching_files(patterns);
    std::vector<std::unique_ptr<const TokenFile>> opened(paths.size());
    detail::at_once(paths.size(), [&](std::size_t index) {
      const detail::DescriptorPermit permit;
      const bool stay_open = files_.size() + index < most_kept_open || detail::has_scheme(paths[index]);
      opened[index] = std::make_unique<const TokenFile>(paths[index], stored, stay_open);
    });
    for (auto& file : opened) {
      const std::uint64_t windows = file->size() < length_ ? 0 : (file->size() - length_) / stride_ + 1;
      file_starts_.push_back(file_starts_.back() + windows);
      fingerprint_ = detail::derived(fingerprint_, file->fingerprint());
      files_.push_back(std::move(file));
    }
    if (file_starts_.back() == set_starts_.back())
      throw Error({patterns.front()}, stage_, fmt::format("no file has the {} tokens of a window", length_));
    set_starts_.push_back(file_starts_.back());
    fingerprint_ = detail::derived(fingerprint_, files_.size());
  }

  const char* stage_;
  std::uint64_t length_;
  std::uint64_t stride_;
  std::vector<std::unique_ptr<const TokenFile>> files_;
  std::vector<std::uint64_t> file_starts_{0};
  std::vector<std::uint64_t> set_starts_{0};
  std::uint64_t fingerprint_ = 0;
};

/// Which window each place of a pass has, and the id of that sample.
struct TokenChoice {
  std::uint64_t window;
  std::uint64_t id;
};

/// The places from the window's first up to `count`. `choose` takes a place and the key of the pass.
Sequence<TokenSpot> token_spots(const Corpus* corpus, detail::Context* context, std::uint64_t count,
                                std::function<TokenChoice(std::uint64_t, std::uint64_t)> choose) {
  const std::vector<std::string_view> names = corpus->names_in(*context);
  const std::uint64_t key = context->random().bits();
  for (std::uint64_t place = context->window.first; place < count; ++place) {
    const TokenChoice choice = choose(place, key);
    Slot<TokenSpot> slot = corpus->slot(choice.window, {choice.id, context->window.round}, names);
    co_yield std::move(slot);
  }
}

detail::Context* context_in(const Source<TokenSpot>& source) { return &detail::unconst(context_of(source)); }

/// Reads each window straight into its batch, so that it stays in the processor's cache on the way.
detail::Chain read_into_batches(const detail::Chain& windows, std::size_t size, bool drop_last) {
  detail::Chain spots = windows;
  while (!spots->inputs.empty()) spots = detail::Chain(spots->inputs.front());
  const auto list = [](const void* all, std::size_t row, Columns& out) {
    const TokenSpot& spot = static_cast<const TokenSpot*>(all)[row];
    out.dense<std::int64_t>("tokens", {spot.length},
                            [&spot](std::span<std::int64_t> ids) { spot.file->read(spot.first, ids); });
  };
  return node_of(
      detail::add_map(detail::gather_runs(Reader<TokenSpot>(spots), size, {.drop_last = drop_last}),
                      {.name = "batch", .version = detail::version_of(), .blocking = Blocking::sometimes},
                      [list](detail::Rows<TokenSpot>& rows, const Tag&, const detail::Context& context) {
                        return detail::collate(rows.tags, rows.samples.data(), list, context);
                      }));
}

/// Reading is a map, so it runs on no slot before the window and on none of another rank.
Reader<Tokens> read_spots(const Reader<TokenSpot>& spots, std::uint64_t count, const Corpus& corpus,
                          const TokenOptions& options) {
  const std::string stored = options.stored ? to_string(*options.stored) : "";
  const Reader<Tokens> windows =
      spots | map({"read_tokens", detail::version_of(stored), Blocking::sometimes},
                  [](const TokenSpot& spot) { return spot.file->read(spot.first, spot.length); });
  const auto offer = std::make_shared<detail::BatchOffer>();
  offer->samples = count;
  // A batch's requests to a server must not wait for each other.
  if (corpus.is_local()) offer->batches = read_into_batches;
  return Reader<Tokens>(detail::with_offer(node_of(windows), offer));
}

/// Deals the places of a pass to sets in proportion to their weights, without looking at earlier places. The
/// first set takes its share of the places at even intervals, the second its share of those left, and so on.
class Blend {
 public:
  explicit Blend(const std::vector<TokenSet>& sets) : shares_(sets.size()) {
    detail::require(!sets.empty(), "mix_tokens: there must be at least one set");
    double rest = 0;
    for (std::size_t set = sets.size(); set-- > 0;) {
      rest += sets[set].weight;
      detail::require(sets[set].weight > 0 && std::isfinite(rest),
                      "mix_tokens: the weights must be finite and above 0");
      shares_[set] = static_cast<std::uint64_t>(std::ldexp(sets[set].weight / rest, 63));
    }
  }

  /// The set that has `place`, and how many earlier places it has.
  std::pair<std::size_t, std::uint64_t> at(std::uint64_t place) const {
    for (std::size_t set = 0;; ++set) {
      const std::uint64_t before = taken(set, place);
      if (taken(set, place + 1) > before) return {set, before};
      place -= before;
    }
  }

  std::string version() const { return fmt::format("{}", detail::key_of(shares_, 0).low); }

 private:
  /// Rounded to the nearest. The last set takes all.
  std::uint64_t taken(std::size_t set, std::uint64_t places) const {
    return (static_cast<__uint128_t>(places) * shares_[set] + (std::uint64_t{1} << 62U)) >> 63U;
  }

  std::vector<std::uint64_t> shares_;  // In units of 2^-63.
};

TokenChoice mixed_choice(const Corpus& corpus, const Blend& blend, std::uint64_t count, std::uint64_t place,
                         std::uint64_t key) {
  // Even intervals could fall in step with the ranks, and give one of them all of a set.
  constexpr std::uint64_t stretch = 256;
  const std::uint64_t start = place - place % stretch;
  const std::uint64_t stirred =
      start + in_keyed_order(place - start, std::min(stretch, count - start), detail::derived(key, start));
  const auto [set, number] = blend.at(stirred);
  const std::uint64_t size = corpus.size_of(set);
  const std::uint64_t lap_key = Random({key, set, number / size}).bits();
  return {corpus.first_of(set) + in_keyed_order(number % size, size, lap_key), place};
}

}  // namespace

Reader<Tokens> token_windows(const std::vector<std::string>& files, const TokenOptions& options) {
  const auto corpus =
      std::make_shared<const Corpus>("token_windows", std::vector<TokenSet>{{files}}, options);
  const std::uint64_t count = corpus->size_of(0);
  const auto in_order = [corpus, count](const Source<TokenSpot>& source) {
    return token_spots(corpus.get(), context_in(source), count,
                       [](std::uint64_t place, std::uint64_t) { return TokenChoice{place, place}; });
  };
  detail::SourceNode node{.seeks = true, .keeps_samples = true};
  node.start_shuffled = [corpus, count](detail::Context& context, std::span<detail::Port>) {
    return token_spots(corpus.get(), &context, count, [count](std::uint64_t place, std::uint64_t key) {
      const std::uint64_t window = in_keyed_order(place, count, key);
      return TokenChoice{window, window};
    });
  };
  const auto spots = detail::add_source<TokenSpot>(corpus->source_options({}), in_order, {}, std::move(node));
  return read_spots(spots, count, *corpus, options);
}

Reader<Tokens> mix_tokens(const std::vector<TokenSet>& sets, std::int64_t count,
                          const TokenOptions& options) {
  detail::require(count >= 0, "mix_tokens: the count must not be negative");
  const Blend blend(sets);
  const auto corpus = std::make_shared<const Corpus>("mix_tokens", sets, options);
  // Taking a Random makes it count among the random stages.
  const auto body = [corpus, blend, count](const Source<TokenSpot>& source, Random) {
    return token_spots(corpus.get(), context_in(source), count, [&](std::uint64_t place, std::uint64_t key) {
      return mixed_choice(*corpus, blend, count, place, key);
    });
  };
  const SourceOptions source = corpus->source_options(detail::version_of(count, blend.version()));
  return read_spots(detail::add_source<TokenSpot>(source, body, {}, {.seeks = true}), count, *corpus,
                    options);
}

}  // namespace millstream
