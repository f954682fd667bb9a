#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <memory>
#include <vector>

#include "ctr/ctr_text.hpp"
#include "millstream/pipeline/detail/slab.hpp"
#include "millstream/pipeline/storage.hpp"
#include "millstream/readers/detail/line_reader.hpp"
#include "millstream/readers/detail/text.hpp"

// The lines of a prepared file as row blocks. They are parsed by the thread that collates them.
namespace millstream {
namespace {

using detail::Row;
using detail::RowBlock;

/// The contents of a block.
class BlockOfLines {
 public:
  static const BlockOfLines& of(Row row) { return *static_cast<const BlockOfLines*>(row.contents); }

  BlockOfLines(std::size_t lines, std::size_t bytes) {
    lines_.reserve(lines + 1);
    text_.reserve(bytes);
  }

  void add(std::uint64_t number, std::string_view text) {
    text_.append(text);
    lines_.push_back({number, text_.size()});
  }

  std::size_t count() const { return lines_.size() - 1; }
  std::uint64_t number(std::size_t row) const { return lines_[row + 1].number; }
  std::string_view text(std::size_t row) const {
    return {text_.data() + lines_[row].end, text_.data() + lines_[row + 1].end};
  }
  /// Shuffled rows lie far apart, so this fetches their places, and then their text, ahead of use. GCC drops
  /// a call that only prefetches.
  [[gnu::always_inline]] static void fetch_ahead(std::span<const Row> rows, std::size_t next) {
    if (next + 16 >= rows.size()) return;
    __builtin_prefetch(&of(rows[next + 16]).lines_[rows[next + 16].number + 1]);
    const std::string_view line = of(rows[next + 8]).text(rows[next + 8].number);
    __builtin_prefetch(line.data());
    __builtin_prefetch(line.data() + line.size());
  }

  /// Leaves this empty, with room for as much again.
  RowBlock take() {
    const auto rows = static_cast<std::uint32_t>(count());
    const std::size_t bytes = text_.size();
    return {0, rows,
            std::make_shared<BlockOfLines>(std::exchange(*this, {rows + rows / 32, bytes + bytes / 32})),
            bytes + rows * sizeof(Line)};
  }

 private:
  struct Line {
    std::uint64_t number = 0;
    std::size_t end = 0;
  };

  std::vector<Line> lines_{Line()};
  std::string text_;
};

Sequence<RowBlock> line_blocks(Source<RowBlock> out, std::string path) {
  constexpr std::size_t block_rows = 4096;
  detail::LineReader lines(path);
  // A message for each read would cost as much as parsing its lines, but a pipe may be long in giving more.
  const bool is_pipe = storage_for(path).stat(path, out.stop()).kind == FileKind::pipe;
  BlockOfLines block(0, 0);
  while (const auto line = lines.next()) {
    if (!detail::is_blank(*line)) block.add(lines.origin().line, *line);
    // Nothing is held over a read, which may fail.
    const bool reads = !lines.has_line();
    if (block.count() == block_rows || (reads && block.count() > 0)) co_yield out.emplace(block.take());
    if (reads && is_pipe) co_await std::suspend_always();
  }
  if (block.count() > 0) co_yield out.emplace(block.take());
}

RowBlock copy_lines(std::span<const Row> rows) {
  std::size_t bytes = 0;
  for (const Row row : rows) bytes += BlockOfLines::of(row).text(row.number).size();
  BlockOfLines copies(rows.size(), bytes);
  for (std::size_t next = 0; const Row row : rows) {
    BlockOfLines::fetch_ahead(rows, next++);
    copies.add(BlockOfLines::of(row).number(row.number), BlockOfLines::of(row).text(row.number));
  }
  return copies.take();
}

/// Where a batch's lists are kept until all are parsed, since only then can its slab be cut to size. Fresh
/// memory would cost a page fault for every few dozen rows.
struct Scratch {
  detail::BufferPool* pool;
  std::size_t room;
};

/// The lists of a column's rows, one after another.
template <Element E>
class JoinedLists {
 public:
  JoinedLists(std::size_t rows, Scratch scratch) : scratch_(scratch) { grow((rows + 1) * usual); }

  void add(const detail::ShortVector<E, 8>& list) {
    if (size_ + list.size() + usual > room_) grow(2 * (size_ + list.size() + usual));
    // A copy of fixed size is one instruction. Every list has that much room, and the next overwrites the
    // rest.
    std::memcpy(values() + size_, list.data(), usual * sizeof(E));
    if (list.size() > usual) std::ranges::copy(list, values() + size_);
    size_ += list.size();
  }

  std::size_t size() const { return size_; }
  std::span<const E> all() const { return {values(), size_}; }

 private:
  static constexpr std::size_t usual = 8;

  E* values() const { return reinterpret_cast<E*>(memory_.get()); }

  void grow(std::size_t room) {
    const auto old = std::exchange(memory_, scratch_.pool->acquire(room * sizeof(E), scratch_.room));
    std::copy_n(old.get(), size_ * sizeof(E), memory_.get());
    room_ = room;
  }

  Scratch scratch_;
  std::shared_ptr<std::byte> memory_;
  std::size_t size_ = 0;
  std::size_t room_ = 0;
};

/// The offsets and indices of a sparse column that grows by rows.
struct CsrRows {
  CsrRows(std::size_t rows, Scratch scratch) : indices(rows, scratch) { offsets.reserve(rows + 1); }

  void add(const detail::ShortVector<std::int32_t, 8>& row) {
    indices.add(row);
    offsets.push_back(static_cast<std::int32_t>(indices.size()));
  }

  std::vector<std::int32_t> offsets{0};
  JoinedLists<std::int32_t> indices;
};

template <Element E>
Tensor copied(std::span<const E> values, const detail::Slab& slab, std::size_t array) {
  std::ranges::copy(values, reinterpret_cast<E*>(slab.place(array)));
  return slab.tensor(array, dtype_of<E>(), {std::ssize(values)});
}

/// The column whose values are in the array `first`. It writes its offsets and indices into the next two.
Column sparse_column(std::string name, const CsrRows& rows, std::int32_t width, const detail::Slab& slab,
                     std::size_t first) {
  return {slab.tensor(first, DType::float32, {std::ssize(rows.indices.all())}),
          std::move(name),
          Layout::sparse,
          copied<std::int32_t>(rows.offsets, slab, first + 1),
          slab.unused(),
          copied(rows.indices.all(), slab, first + 2),
          width};
}

/// Throws what the source of single lines would, if the line is not text.
void check_line(std::string_view line, Origin origin) {
  try {
    detail::check_text(line);
  } catch (const Error&) {
    std::rethrow_exception(detail::blame(origin, "text_lines"));
  }
}

/// A line that parses is text, unless a field of it is ignored.
CtrSample parse_line(const detail::CtrFile& file, std::string_view line, const Origin& origin) try {
  if (file.clicks == Clicks::ignored) detail::check_text(line);
  return file.parse(line);
} catch (const Error&) {
  check_line(line, origin);
  throw;
}

Batch parse_lines(const detail::CtrFile& file, detail::BatchRows& rows, detail::BufferPool& spare) {
  const Scratch scratch{&spare, rows.context().memory->lane_share() / 4};
  CsrRows deep(rows.size(), scratch);
  CsrRows wide(rows.size(), scratch);
  JoinedLists<float> values(rows.size(), scratch);
  std::vector<float> clicks;
  clicks.reserve(rows.size());

  std::size_t next = 0;
  const auto line_of = [&](Row row) {
    BlockOfLines::fetch_ahead(rows.all(), next++);
    return BlockOfLines::of(row).number(row.number);
  };
  rows.take_each("ctr_lines", line_of, [&](Row row, const Origin& origin) {
    const CtrSample sample = parse_line(file, BlockOfLines::of(row).text(row.number), origin);
    deep.add(sample.deep);
    wide.add(sample.wide);
    values.add(sample.values);
    clicks.push_back(sample.click);
  });

  if (std::max(deep.indices.size(), wide.indices.size()) > std::numeric_limits<std::int32_t>::max())
    throw Error("a column has more values than int32 offsets can count", "use a smaller batch");

  // Each column's values, offsets and indices, which all take four bytes.
  const std::array sizes{4 * deep.indices.size(), 4 * deep.offsets.size(), 4 * deep.indices.size(),
                         4 * wide.indices.size(), 4 * wide.offsets.size(), 4 * wide.indices.size(),
                         4 * clicks.size()};
  const detail::Slab slab(clicks.size(), sizes, rows.context());
  std::fill_n(reinterpret_cast<float*>(slab.place(0)), deep.indices.size(), 1.0F);
  copied(values.all(), slab, 3);
  copied<float>(clicks, slab, 6);
  return rows.batch_of({sparse_column("dnn_input", deep, file.dimensions.deep, slab, 0),
                        sparse_column("lr_input", wide, file.dimensions.wide, slab, 3),
                        slab.dense(6, "click", DType::float32, clicks.size(), {})});
}

}  // namespace

detail::RowSource detail::CtrFile::rows() const {
  const auto blocks = [path = path](Source<RowBlock> out) { return line_blocks(std::move(out), path); };
  return {.blocks = [blocks, options = source_options()](bool) { return source<RowBlock>(options, blocks); },
          .collate = [file = *this,
                      spare = make_host_pool()](BatchRows& rows) { return parse_lines(file, rows, *spare); },
          .copy = copy_lines};
}

}  // namespace millstream
