#include "millstream/pipeline/cache.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "cache/plain_for_cache.hpp"
#include "cache/store.hpp"
#include "millstream/pipeline/detail/node.hpp"
#include "millstream/pipeline/detail/rewrites.hpp"

// A cache is two maps. The first looks each sample up, and empties its slot if it is found, so that the maps
// in between pass it by. The second fills those slots, and keeps the other results.
namespace millstream::detail {
namespace {

[[noreturn]] void refuse_cache(const std::string& reason) { throw std::invalid_argument("cache: " + reason); }

/// The first stage, from `last` up, that passes the test.
template <class Test>
const Node* find_stage(const Node& last, const Test& test) {
  if (test(last)) return &last;
  for (const Chain& input : last.inputs) {
    if (const Node* found = find_stage(*input, test)) return found;
  }
  return nullptr;
}

/// Whether it makes other samples for another seed or pass, as a batch after a shuffle does.
bool makes_random_samples(const Node& node) {
  if (node.keeps_samples()) return false;
  return node.start() != nullptr ? find_stage(node, [](const Node& stage) { return stage.random; }) != nullptr
                                 : node.random;
}

/// Whether its samples stem from files that their type does not show.
bool hides_files(const Node& node) {
  return !node.makeup.refers &&
         find_stage(node, [](const Node& stage) { return stage.makeup.refers; }) != nullptr;
}

/// The stage whose results are the keys: the last sequence, or a later map that names files.
const Chain& keyed_stage(const Chain& chain, bool on_disk) {
  if (const Node* random = find_stage(*chain, makes_random_samples))
    refuse_cache(fmt::format("it follows {}, whose results change from pass to pass; put it before that",
                             random->name));

  const Chain* head = &chain;
  bool has_work = false;
  for (; (*head)->key == nullptr; head = &(*head)->inputs.front()) {
    const Node& map = **head;
    if (map.as<CacheNode>() != nullptr) refuse_cache("the maps before it have a cache already");
    if (map.is_transparent()) continue;
    has_work = true;
    if (on_disk && map.version.empty())
      refuse_cache(fmt::format(
          "to go on disk, the results of {} need a version: set that map's option 'version', as to 1",
          map.name));
  }
  const Node& input = **head;
  if (!has_work)
    refuse_cache(
        fmt::format("it keeps the work of the maps just before it, but follows {}; put it "
                    "directly after the costly map, or leave it out",
                    without_transparent(chain)->name));

  if (!input.makeup.storable && (on_disk || hides_files(input)))
    refuse_cache(fmt::format(
        "it cannot tell when the samples of {} change, since their type has no function fields(T&)",
        input.name));
  return *head;
}

Chain with_plain_maps(const Chain& chain) {
  for (const Chain* map = &chain; (*map)->key == nullptr; map = &(*map)->inputs.front()) {
    if (const auto* offer = offered<PlainForCache>(*map))
      return rebased(chain, **map, with_identity(offer->plain, (*map)->identity));
  }
  return chain;
}

/// Other maps, or another release's, get another folder.
std::string folder_for(const std::string& parent, const Node& last, const Node& head, const char* type) {
  std::vector<std::string> identity{MILLSTREAM_VERSION, type};
  for (const Node* map = &last; map != &head; map = map->inputs.front().get()) {
    if (!map->is_transparent()) identity.insert(identity.end(), {map->name, map->version});
  }
  return fmt::format("{}/{:016x}", parent, key_of(identity, 0).low);
}

Chain cache_end(NodeHead head, CacheNode end, const Chain& input) {
  return std::make_shared<const Node>(Node{std::move(head), std::move(end), {input}, input->identity});
}

bool is_indexable(const Node& node) {
  const auto* source = node.as<SourceNode>();
  return source != nullptr && source->start_shuffled;
}

/// The check of `keyed_stage`, for what shows only at run time. Such a fault is the chain's, so it ends the
/// run.
[[noreturn]] void refuse_partial_key(const Tag& tag, const std::string& stage) {
  throw Error(tag.origin, "cache",
              fmt::format("it cannot tell when the samples of {} change, since they hold a foreign object or "
                          "a tensor on a GPU",
                          stage),
              "set that field after the cache");
}

CacheNode look_up_in(const std::shared_ptr<Store>& store, const Chain& head, bool on_disk) {
  CacheNode node;
  node.prepare = [store, head]() -> std::uint64_t {
    store->open();
    // An index says nothing of what it points at, but its source's fingerprint does.
    if (head->makeup.refers || find_stage(*head, is_indexable) == nullptr) return 0;
    return head->identity.hash_data(
        [](const SourceData& source) { return source.fingerprint ? source.fingerprint() : 0; });
  };
  node.apply = [store, head, on_disk, hides = hides_files(*head)](const std::shared_ptr<Chunk>& chunk,
                                                                  MapCall& call) {
    chunk->tickets.resize(call.size);
    chunk->bytes = 0;
    for (std::size_t i = 0; call.goes_on(i, chunk->bytes); ++i) {
      if (chunk->tags[i].error) continue;
      Ticket& ticket = chunk->tickets[i];
      ticket.key = head->key(*chunk, i);
      if (ticket.key.partial && (on_disk || (hides && ticket.key.state == 0)))
        refuse_partial_key(chunk->tags[i], head->name);
      ticket.key.low ^= call.context.prepared;
      ticket.found = store->find(ticket.key, call.context);
      if (ticket.found.data) chunk->drop(i);
      chunk->bytes += ticket.found.bytes + chunk->bytes_at(i);
    }
    return chunk;
  };
  return node;
}

Cached packed_at(const CacheFormat& format, const Chunk& chunk, std::size_t index) {
  try {
    return format.pack(chunk, index);
  } catch (...) {
    std::rethrow_exception(blame(chunk.tags[index].origin, "cache"));
  }
}

/// It takes a whole chunk at once, since the maps before have cut that to size.
auto exchange_with(const std::shared_ptr<Store>& store, const CacheFormat& format) {
  return [store, format](const std::shared_ptr<Chunk>& chunk, MapCall& call) {
    for (std::size_t i = 0; call.goes_on(i, 0); ++i) {
      const Ticket ticket = std::exchange(chunk->tickets[i], {});
      if (ticket.found.data) {
        format.unpack(ticket.found, *chunk, i);
        chunk->bytes += chunk->bytes_at(i);
      } else if (!chunk->tags[i].error && !store->is_full()) {
        store->keep(ticket.key, packed_at(format, *chunk, i), call.context);
      }
    }
    chunk->tickets.clear();
    return chunk;
  };
}

}  // namespace

bool is_cacheable(const Node& node) {
  const auto rules_out = [](const Node& stage) {
    return stage.divides() || makes_random_samples(stage) || stage.as<CacheNode>() != nullptr;
  };
  if (node.key != nullptr || node.is_transparent() || find_stage(node, rules_out) != nullptr) return false;
  const Node* keyed = &node;
  while (keyed->key == nullptr) keyed = keyed->inputs.front().get();
  return keyed->makeup.storable || !hides_files(*keyed);
}

Chain cached(const Chain& chain, const CacheFormat& format, const std::optional<std::string>& folder) {
  const Chain plain = with_plain_maps(chain);
  const Chain& head = keyed_stage(plain, folder.has_value());
  const auto kept = std::make_shared<Memory::Count>();
  const auto store =
      folder ? make_disk_store(folder_for(*folder, *plain, *head, format.type)) : make_memory_store(kept);
  const Chain lookup = cache_end({.name = "cache_lookup", .blocking = Blocking::sometimes},
                                 look_up_in(store, head, folder.has_value()), head);
  return cache_end(
      {.name = "cache", .blocking = folder ? Blocking::sometimes : Blocking::never, .makeup = chain->makeup},
      {.apply = exchange_with(store, format), .kept = kept}, rebased(plain, *head, lookup));
}

}  // namespace millstream::detail
