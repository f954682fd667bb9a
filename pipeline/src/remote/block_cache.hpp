#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <stop_token>
#include <string>

#include "remote/settings.hpp"

namespace millstream::remote {

/// Blocks of objects, as files in a folder that any number of processes may share. One of them fetches a
/// block while the others wait for it, and those that were used longest ago make room for new ones.
class BlockCache {
 public:
  static constexpr std::size_t block_size = 1U << 20U;

  /// Fills a span with the next bytes of a block.
  using Supply = std::function<void(std::span<char>)>;

  struct Block {
    /// Any text that no other block has. Only its hash is stored.
    std::string key;
    std::size_t size;
    /// Called only if the block is missing or damaged.
    std::function<Supply()> fetch;
  };

  explicit BlockCache(const Settings& settings);

  /// Fills `into` from `offset` on, which counts from the block's start.
  void read(const Block& block, std::size_t offset, std::span<char> into, const std::stop_token& stop) const;

 private:
  std::uint64_t evict(std::uint64_t needed, const std::stop_token& stop) const;

  std::filesystem::path folder_;
  std::uint64_t limit_;
};

}  // namespace millstream::remote
