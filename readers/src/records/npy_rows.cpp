#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <memory>
#include <mutex>
#include <vector>

#include "millstream/pipeline/detail/row_blocks.hpp"
#include "millstream/pipeline/detail/slab.hpp"
#include "millstream/pipeline/detail/urls.hpp"
#include "millstream/pipeline/sources.hpp"
#include "millstream/readers/file.hpp"
#include "records/npy_file.hpp"

namespace millstream {
namespace {

using detail::NpyFile;
using detail::RowBlock;

/// Like a File, it tells a cache which file it is of, and in what state.
struct NpyRow {
  std::uint64_t file = 0;
  std::uint64_t index = 0;
  std::uint64_t state = 0;
};

auto fields(NpyRow& row) { return std::tie(row.file, row.index); }
std::uint64_t state_of(const NpyRow& row) { return row.state; }

/// Neighbouring rows, which are read together when the first of them is needed.
class NpyBlock {
 public:
  NpyBlock(std::uint64_t first, std::int64_t values) : first_(first), count_(values) {}

  const std::byte* row(const NpyFile& file, std::uint64_t number, std::size_t row_bytes,
                       const NpyFile::Allocate& allocate) const {
    if (!is_read_.load(std::memory_order_acquire)) {
      const std::scoped_lock lock(mutex_);
      if (!is_read_) values_ = file.read(first_, {count_}, allocate);
      is_read_ = true;
    }
    return static_cast<const std::byte*>(values_.data()) + (number - first_) * row_bytes;
  }

 private:
  std::uint64_t first_;
  std::int64_t count_;
  mutable std::mutex mutex_;
  mutable std::atomic<bool> is_read_ = false;
  mutable Tensor values_;
};

/// The rows of a file in C order.
struct NpyTable {
  /// For a longer row, a slot and a read of its own cost little beside its bytes.
  static constexpr std::size_t longest_row = 16U << 10U;

  std::size_t row_bytes() const { return size_of(part) * size_of(file->dtype()); }

  static std::size_t room_for_blocks(const detail::Context& context) {
    return std::min<std::size_t>(context.memory->limit() / 8, 1U << 30U);
  }

  /// A shuffle keeps every block that has contents. So in a large file its rows have none, and are read
  /// singly.
  Sequence<RowBlock> blocks(Source<RowBlock> out, bool shuffled) const {
    const std::uint64_t count = file->shape()[0];
    const std::uint64_t block_rows = std::min<std::size_t>((256U << 10U) / row_bytes(), 16384);
    const std::size_t room = room_for_blocks(context_of(out));
    for (std::uint64_t first = 0; first < count; first += block_rows) {
      RowBlock block{first, static_cast<std::uint32_t>(std::min(block_rows, count - first))};
      if (!shuffled || count * row_bytes() <= room) {
        block.contents = std::make_shared<NpyBlock>(first, block.count * size_of(part));
        block.content_bytes = block.count * row_bytes();
      }
      co_yield out.emplace(std::move(block));
    }
  }

  Batch collate(detail::BatchRows& rows) const {
    const std::size_t bytes = row_bytes();
    const detail::Slab slab(rows.size(), std::array{rows.size() * bytes}, rows.context());
    const NpyFile::Allocate allocate = [&](std::size_t size) {
      return spare->acquire(size, room_for_blocks(rows.context()));
    };
    std::size_t taken = 0;
    const auto write = [&](const void* row) { std::memcpy(slab.place(0) + taken * bytes, row, bytes); };
    rows.take_each("npy_rows", detail::BatchRows::line_in_table, [&](detail::Row row, const Origin&) {
      if (rows.stop().stop_requested()) {
        std::memset(slab.place(0) + taken * bytes, 0, bytes);
      } else if (const auto* block = static_cast<const NpyBlock*>(row.contents)) {
        write(block->row(*file, row.number, bytes, allocate));
      } else {
        write(file->read(row.number, part).data());
      }
      ++taken;
    });
    return rows.batch_of({slab.dense(0, column, file->dtype(), taken, part)});
  }

  std::shared_ptr<const NpyFile> file;
  Shape part;  ///< Of one row.
  std::string column;
  /// For the blocks, since faulting fresh memory in costs more than reading into it.
  std::shared_ptr<detail::BufferPool> spare = detail::make_host_pool();
};

detail::RowSource rows_of(const NpyTable& table, const std::string& path) {
  const auto blocks = [table, path](bool shuffled) {
    return source<RowBlock>({.name = "npy_index", .file = path}, [table, shuffled](Source<RowBlock> out) {
      return table.blocks(std::move(out), shuffled);
    });
  };
  return {.blocks = blocks,
          .collate = [table](detail::BatchRows& rows) { return table.collate(rows); },
          .blocking = Blocking::sometimes,
          .row_bytes = table.row_bytes(),
          .count = table.file->shape()[0]};
}

}  // namespace

Reader<Tensor> npy_rows(const std::filesystem::path& path, const NpyOptions& options) {
  return detail::npy_rows(path, options, "value");
}

Reader<Tensor> detail::npy_rows(const std::filesystem::path& path, const NpyOptions& options,
                                const std::string& column) {
  const NpyRow first{detail::key_of(path.native(), 0).low, 0, state_of(File{path})};
  const auto file = std::make_shared<const NpyFile>(path, options);
  const Shape& shape = file->shape();
  if (shape.empty()) file->fail("the array is a single number, and has no rows");

  const SourceOptions source{.name = "npy_index", .file = path, .fingerprint = detail::OfItsFile{[path] {
                                                                  return detail::hash_contents(path);
                                                                }}};
  const auto row_at = [first](std::uint64_t index) { return NpyRow{first.file, index, first.state}; };
  const NpyTable table{file, Shape(shape.begin() + 1, shape.end()), column};
  const auto read_row = [table](const NpyRow& row) { return table.file->read(row.index, table.part); };
  const std::string version = options.widen ? detail::version_of() : detail::version_of("as stored");
  Reader<Tensor> rows = detail::indexable<NpyRow>(shape[0], source, row_at) |
                        map({"npy_rows", version, Blocking::sometimes}, read_row);
  if (!file->is_in_c_order() || table.row_bytes() == 0 || table.row_bytes() > NpyTable::longest_row)
    return rows;
  return Reader<Tensor>(
      detail::with_offer(node_of(rows), std::make_shared<detail::RowOffer>(rows_of(table, path))));
}

}  // namespace millstream
