#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <typeinfo>
#include <utility>

#include "millstream/pipeline/reader.hpp"

namespace millstream {
namespace detail {

/// How a cache keeps samples of one type.
struct CacheFormat {
  Cached (*pack)(const Chunk& chunk, std::size_t index) = nullptr;
  void (*unpack)(const Cached& cached, Chunk& chunk, std::size_t index) = nullptr;
  const char* type = "";
};

/// Puts a cache around the maps at the end of `chain`: in `folder`, or with none, in memory.
Chain cached(const Chain& chain, const CacheFormat& format, const std::optional<std::string>& folder);

template <class T>
const T& sample_at(const Chunk& chunk, std::size_t index) {
  return *static_cast<const ChunkOf<T>&>(chunk).values[index];  // NOLINT(bugprone-unchecked-optional-access)
}

}  // namespace detail

/// Keeps the results of the maps just before it, for later passes and rounds: as many as the memory limit has
/// room for. It changes no byte. Shuffles and random maps still draw afresh, so a random map may only follow
/// it. A File that has changed is read again.
///
///     files | shuffle() | decode_image() | resize(size) | cache() | random_flip()
inline auto cache() {
  return []<class T>(const Reader<T>& reader) {
    static_assert(std::copy_constructible<T>, "cache: the samples must be copyable");
    const auto pack = [](const detail::Chunk& chunk, std::size_t index) {
      return detail::Cached{std::make_shared<const T>(detail::sample_at<T>(chunk, index)),
                            chunk.bytes_at(index)};
    };
    const auto unpack = [](const detail::Cached& cached, detail::Chunk& chunk, std::size_t index) {
      static_cast<detail::ChunkOf<T>&>(chunk).values[index].emplace(
          *static_cast<const T*>(cached.data.get()));
    };
    return Reader<T>(detail::cached(node_of(reader), {pack, unpack}, std::nullopt));
  };
}

/// The same on disk, for later programs too. Each of those maps needs a version. What goes into and comes out
/// of them must be made of numbers, strings, vectors, tuples, tensors, records and types that list their
/// members:
///
///     auto fields(Review& review) { return std::tie(review.words, review.stars); }
inline auto cache(std::string folder) {
  detail::require(!folder.empty(), "cache: the folder's name is empty");
  return [folder = std::move(folder)]<class T>(const Reader<T>& reader) {
    static_assert(
        detail::makeup_of<T>().storable && std::default_initializable<T>,
        "cache: to go on disk, the sample's type needs a default constructor and a function fields(T&)");
    const auto pack = [](const detail::Chunk& chunk, std::size_t index) {
      const auto packer = std::make_shared<detail::Packer>();
      detail::walk(detail::unconst(detail::sample_at<T>(chunk, index)), *packer);
      return detail::Cached{{packer, packer->packed.data()}, packer->packed.size()};
    };
    const auto unpack = [](const detail::Cached& cached, detail::Chunk& chunk, std::size_t index) {
      detail::Unpacker unpacker{{static_cast<const char*>(cached.data.get()), cached.bytes}};
      detail::walk(static_cast<detail::ChunkOf<T>&>(chunk).values[index].emplace(), unpacker);
    };
    return Reader<T>(detail::cached(node_of(reader), {pack, unpack, typeid(T).name()}, folder));
  };
}

}  // namespace millstream
