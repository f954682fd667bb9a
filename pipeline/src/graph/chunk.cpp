#include "millstream/pipeline/detail/chunk.hpp"

#include <iterator>

namespace millstream::detail {
namespace {

template <class T>
std::vector<T> take_tail(std::vector<T>& items, std::size_t first) {
  if (first >= items.size()) return {};
  std::vector<T> tail(std::move_iterator(items.data() + first),
                      std::move_iterator(items.data() + items.size()));
  items.resize(first);
  return tail;
}

}  // namespace

Chunk::Chunk() = default;
Chunk::~Chunk() = default;

std::shared_ptr<Chunk> Chunk::split(std::size_t first) {
  std::shared_ptr<Chunk> tail = split_values(first);
  tail->tags = take_tail(tags, first);
  tail->tickets = take_tail(tickets, first);
  for (std::size_t i = 0; i < tail->tags.size(); ++i) tail->bytes += tail->bytes_at(i);
  return tail;
}

std::shared_ptr<Chunk> own(Chunk* chunk) { return std::shared_ptr<Chunk>(chunk); }

}  // namespace millstream::detail
