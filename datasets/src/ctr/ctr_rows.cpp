#include <limits>
#include <vector>

#include "ctr/ctr_text.hpp"
#include "millstream/pipeline/detail/slab.hpp"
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
  bool is_ascii() const { return is_ascii_; }

  /// Leaves this empty, with room for as much again.
  RowBlock take() {
    is_ascii_ = detail::is_ascii(text_);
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
  bool is_ascii_ = false;
};

Sequence<RowBlock> line_blocks(Source<RowBlock> out, std::string path) {
  constexpr std::size_t block_rows = 1024;
  detail::LineReader lines(path);
  BlockOfLines block(0, 0);
  while (const auto line = lines.next()) {
    if (!detail::is_blank(*line)) block.add(lines.origin().line, *line);
    // Nothing is held over a read, which may wait or fail.
    const bool reads = !lines.has_line();
    if (block.count() == block_rows || (reads && block.count() > 0)) co_yield out.emplace(block.take());
    if (reads) co_await std::suspend_always();
  }
  if (block.count() > 0) co_yield out.emplace(block.take());
}

RowBlock copy_lines(std::span<const Row> rows) {
  std::size_t bytes = 0;
  for (const Row row : rows) bytes += BlockOfLines::of(row).text(row.number).size();
  BlockOfLines copies(rows.size(), bytes);
  for (const Row row : rows)
    copies.add(BlockOfLines::of(row).number(row.number), BlockOfLines::of(row).text(row.number));
  return copies.take();
}

template <Element E>
Tensor flat(std::vector<E> values) {
  const auto size = std::ssize(values);
  return Tensor::from(std::move(values), {size});
}

/// A sparse column that grows by rows.
class CsrRows {
 public:
  /// It has room for `items` in all.
  CsrRows(std::size_t rows, std::size_t items) {
    offsets_.reserve(rows + 1);
    indices_.reserve(items);
  }

  void add(std::span<const std::int32_t> indices) {
    indices_.insert(indices_.end(), indices.begin(), indices.end());
    offsets_.push_back(static_cast<std::int32_t>(indices_.size()));
  }
  std::size_t items() const { return indices_.size(); }

  Column column(std::string name, std::vector<float> values, std::int32_t width) && {
    if (items() > std::numeric_limits<std::int32_t>::max())
      throw Error("a column has more values than int32 offsets can count", "use a smaller batch");
    return {flat(std::move(values)),
            std::move(name),
            Layout::sparse,
            flat(std::move(offsets_)),
            flat(std::vector<std::int32_t>()),
            flat(std::move(indices_)),
            width};
  }

 private:
  std::vector<std::int32_t> offsets_{0};
  std::vector<std::int32_t> indices_;
};

/// Throws what the source of single lines would, if the line is not text.
void check_line(std::string_view line, Origin origin) {
  try {
    detail::check_text(line);
  } catch (const Error&) {
    std::rethrow_exception(detail::blame(origin, "text_lines"));
  }
}

Batch parse_lines(const detail::CtrFile& file, detail::BatchRows& rows) {
  const std::size_t items = rows.size() * 8;  // A guess.
  CsrRows deep(rows.size(), items);
  CsrRows wide(rows.size(), items);
  std::vector<float> values;
  std::vector<float> clicks;
  values.reserve(items);
  clicks.reserve(rows.size());

  const auto line_of = [](Row row) { return BlockOfLines::of(row).number(row.number); };
  const std::span<const Tag> sound = rows.take_each("ctr_lines", line_of, [&](Row row, const Tag& tag) {
    const BlockOfLines& block = BlockOfLines::of(row);
    if (!block.is_ascii()) check_line(block.text(row.number), tag.origin);
    const CtrSample sample = file.parse(block.text(row.number));
    deep.add(sample.deep);
    wide.add(sample.wide);
    values.insert(values.end(), sample.values.begin(), sample.values.end());
    clicks.push_back(sample.click);
  });

  std::vector<float> ones(deep.items(), 1);
  const Tensor none = flat(std::vector<std::int32_t>());
  return detail::collate_whole(sound,
                               {std::move(deep).column("dnn_input", std::move(ones), file.dimensions.deep),
                                std::move(wide).column("lr_input", std::move(values), file.dimensions.wide),
                                {flat(std::move(clicks)), "click", Layout::dense, none, none, none}},
                               rows.context());
}

}  // namespace

detail::RowSource detail::CtrFile::rows() const {
  const auto blocks = [path = path](Source<RowBlock> out) { return line_blocks(std::move(out), path); };
  return {.blocks = [blocks, options = source_options()](bool) { return source<RowBlock>(options, blocks); },
          .collate = [file = *this](BatchRows& rows) { return parse_lines(file, rows); },
          .copy = copy_lines};
}

}  // namespace millstream
