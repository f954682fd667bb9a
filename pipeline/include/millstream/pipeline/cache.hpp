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

/// Keeps the results of the maps just before it in memory, so that later passes, and later rounds of a
/// `repeat`, do not run those maps again. The samples must be copyable. The cache fills during the first
/// pass, holds as many samples as the memory limit has room for, and lives as long as the chain.
///
/// A cache never changes what is delivered: shuffles still draw afresh, and a File that has changed is read
/// again. Applying it throws `std::invalid_argument` if it follows a random map, or if no map precedes it.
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

/// Keeps the results of the maps just before it in the local `folder`, for later passes and later programs.
/// The rules of the in-memory `cache()` apply, and each of those maps also needs a StageOptions::version.
///
/// The samples that enter and leave those maps must be made of numbers, strings, vectors, tuples, tensors,
/// records, and types of your own that have a default constructor and a free function `fields`:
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
