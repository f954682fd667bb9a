#include "parquet/chunk_input.hpp"

#include <algorithm>
#include <utility>

namespace millstream::detail {
namespace {

// This hides 50 ms of latency up to 160 MiB a second, for each row group that is open.
constexpr std::uint64_t usual_bytes_ahead = 8U << 20U;
constexpr std::size_t most_fetches = 16;
constexpr std::uint64_t blocks_per_chunk = 4;

std::uint64_t fetch_size(std::size_t chunks) {
  return std::clamp<std::uint64_t>(usual_bytes_ahead / (blocks_per_chunk * chunks), parquet_buffer_bytes,
                                   1U << 20U);
}

}  // namespace

ChunkInput::ChunkInput(std::shared_ptr<const OpenFile> file, const std::stop_token& stop,
                       std::function<void(ByteRange)> before_read)
    : file_(std::move(file)), before_read_(std::move(before_read)), with_the_run_(stop, PassOn{&stop_}) {}

std::uint64_t ChunkInput::most_ahead(std::span<const ByteRange> chunks) {
  std::uint64_t total = 0;
  for (const ByteRange& chunk : chunks) total += chunk.size;
  return std::min(total,
                  std::max(usual_bytes_ahead, blocks_per_chunk * chunks.size() * fetch_size(chunks.size())));
}

void ChunkInput::fetch_ahead(std::span<const ByteRange> chunks) {
  const std::uint64_t size = fetch_size(chunks.size());
  for (const ByteRange& chunk : chunks) {
    // Chunks overlap only in a damaged file.
    std::uint64_t offset = std::max(chunk.offset, blocks_.empty() ? 0 : blocks_.back().range.end());
    while (offset < chunk.end()) {
      // Neighbouring chunks share a block, so that many small ones take one request.
      if (blocks_.empty() || blocks_.back().range.end() != offset || blocks_.back().range.size == size)
        blocks_.push_back({{offset, 0}});
      Block& block = blocks_.back();
      block.turn =
          std::min(block.turn, static_cast<double>(offset - chunk.offset) / static_cast<double>(chunk.size));
      offset = std::min(chunk.end(), block.range.offset + size);
      block.unread = block.range.size = offset - block.range.offset;
    }
  }
  for (Block& block : blocks_) waiting_.push_back(&block);
  std::ranges::sort(waiting_, std::greater(),
                    [](const Block* b) { return std::pair(b->turn, b->range.offset); });
  most_held_ = most_ahead(chunks);
  top_up();
}

bool ChunkInput::read(std::uint64_t offset, std::span<char> into) noexcept {
  try {
    if (stop_.stop_requested()) throw Error("reading was stopped");
    if (before_read_) before_read_({offset, into.size()});
    fill(offset, into);
    top_up();
    return true;
  } catch (...) {
    failure_ = std::current_exception();
    return false;
  }
}

void ChunkInput::rethrow_failure() const {
  if (failure_) std::rethrow_exception(failure_);
}

/// What no block holds goes straight into place, since a page of photos can be as large as its row group. A
/// file that changes throws, so no read is short.
void ChunkInput::fill(std::uint64_t offset, std::span<char> into) {
  const std::uint64_t end = offset + into.size();
  std::uint64_t done = offset;
  const auto read_up_to = [&](std::uint64_t place) {
    if (place > done) file_->read(done, into.subspan(done - offset, place - done), stop_.get_token());
  };
  auto block = std::ranges::partition_point(blocks_, [&](const Block& b) { return b.range.end() <= offset; });
  for (; block != blocks_.end() && block->range.offset < end; ++block) {
    const std::uint64_t first = std::max(offset, block->range.offset);
    const std::uint64_t count = std::min(end, block->range.end()) - first;
    if (!block->bytes.valid() && count < block->unread) start(*block);
    block->unread -= std::min(block->unread, count);
    if (!block->bytes.valid()) continue;
    read_up_to(first);
    block->bytes.get().copy(&into[first - offset], count, first - block->range.offset);
    done = first + count;
    if (block->unread > 0) continue;
    block->bytes = {};
    held_ -= block->range.size;
  }
  read_up_to(end);
}

void ChunkInput::start(Block& block) {
  block.bytes = std::async(std::launch::async, [file = file_, range = block.range, stop = stop_.get_token()] {
    std::string bytes(range.size, '\0');
    file->read(range.offset, bytes, stop);
    return bytes;
  });
  held_ += block.range.size;
  busy_.push_back(&block);
}

void ChunkInput::top_up() {
  std::erase_if(busy_, [](const Block* block) {
    return !block->bytes.valid() ||
           block->bytes.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  });
  for (; !waiting_.empty() && busy_.size() < most_fetches; waiting_.pop_back()) {
    Block& block = *waiting_.back();
    if (block.unread == 0 || block.bytes.valid()) continue;
    if (held_ + block.range.size > most_held_) return;
    start(block);
  }
}

}  // namespace millstream::detail
