#include "parquet/row_group.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "millstream/pipeline/detail/files.hpp"
#include "parquet/arrow_record.hpp"
#include "parquet/parquet_file.hpp"

namespace millstream::detail {
namespace {

/// What a record batch should take. A smaller one would need Python's GIL more often.
constexpr std::uint64_t record_batch_bytes = 2U << 20U;
/// This bounds a batch whose rows turn out far larger than those before it.
constexpr std::int64_t most_batch_rows = 512;

std::int64_t start_of(const ColumnChunk& chunk) {
  const bool has_dictionary = chunk.dictionary_offset > 0 && chunk.dictionary_offset < chunk.data_offset;
  return has_dictionary ? chunk.dictionary_offset : chunk.data_offset;
}

class RowGroupCursor final : public ShardCursor {
 public:
  RowGroupCursor(const RowGroupSource& source, std::uint64_t first, Memory& memory,
                 const std::stop_token& stop)
      : path_(source.path),
        options_(source.options),
        common_fields_(source.common_fields),
        layout_(source.footer->chunks(source.group, source.leaves), source.rows, source.file->status().size),
        assumed_bytes_(layout_.cursor_bytes()),
        excess_(memory, most_excess_, 1),
        input_(source.file, stop, [this](ByteRange read) { make_room(read); }),
        next_(first) {
    // The system reads ahead in a local file.
    if (has_scheme(path_)) input_.fetch_ahead(layout_.ranges());
    try {
      batches_ = source.footer->batches(input_, source.group, source.leaves);
    } catch (...) {
      throw_from_arrow(path_, input_);
    }
    while (batch_end_ <= next_ && next_ < source.rows) decode_batch();
  }

  std::optional<ShardSample> next() override {
    if (next_ >= layout_.rows()) return std::nullopt;
    while (next_ == batch_end_) decode_batch();
    return sample_at(static_cast<std::int64_t>(next_++ - batch_start_));
  }

 private:
  ShardSample sample_at(std::int64_t row) const {
    try {
      return {record_at(*batch_, row, fields_, options_->fill_nulls)};
    } catch (const Error& error) {
      return {{}, error};
    }
  }

  /// A dictionary lets rows be far larger than the footer says, so batches start small and follow their
  /// sizes.
  std::int64_t rows_to_ask_for() const {
    std::uint64_t row_bytes = layout_.unpacked_bytes() / layout_.rows() + 1;
    std::int64_t most = 8;
    if (batch_ && batch_->length > 0) {
      for (const std::int64_t row : {std::int64_t{0}, batch_->length / 2})
        row_bytes = std::max<std::uint64_t>(row_bytes, sample_at(row).record.bytes());
      most = std::min(4 * batch_->length, most_batch_rows);
    }
    return std::clamp<std::int64_t>(static_cast<std::int64_t>(record_batch_bytes / row_bytes), 1, most);
  }

  void decode_batch() {
    const std::int64_t rows = rows_to_ask_for();
    batch_ = std::make_unique<Exported<ArrowArray>>();
    Exported<ArrowSchema> schema;
    try {
      if (!batches_(rows, schema, *batch_))
        throw Error(fmt::format("a row group ends after {} of its {} rows", batch_end_, layout_.rows()));
    } catch (...) {
      throw_from_arrow(path_, input_);
    }
    // It has only the chosen members of structs, so the file's schema would not do.
    if (fields_.empty()) {
      fields_ = plan_fields(schema, options_->columns);
      complete_fields(fields_, *common_fields_);
    }
    batch_start_ = std::exchange(batch_end_, batch_end_ + batch_->length);
  }

  void make_room(ByteRange read) {
    layout_.note_read(read);
    try {
      excess_.cover(layout_.cursor_bytes() - assumed_bytes_, 1);
    } catch (const Error&) {
      throw Error({path_}, {},
                  fmt::format("a page of {} does not fit the memory limit",
                              size_text(static_cast<double>(read.size))),
                  "raise the limit by three times that for each strand, or write smaller pages");
    }
  }

  std::string path_;
  const ParquetOptions* options_;
  const std::vector<FieldPlan>* common_fields_;
  RowGroupLayout layout_;
  std::uint64_t assumed_bytes_;
  Memory::Count most_excess_ = 0;
  Reservation excess_;
  ChunkInput input_;
  ArrowBatches batches_;
  std::vector<FieldPlan> fields_;
  std::unique_ptr<Exported<ArrowArray>> batch_;
  std::uint64_t batch_start_ = 0;
  std::uint64_t batch_end_ = 0;
  std::uint64_t next_;
};

}  // namespace

RowGroupLayout::RowGroupLayout(std::vector<ColumnChunk> chunks, std::uint64_t rows, std::uint64_t file_size)
    : rows_(rows) {
  std::ranges::sort(chunks, {}, start_of);
  for (const ColumnChunk& chunk : chunks) {
    const ByteRange range{static_cast<std::uint64_t>(start_of(chunk)),
                          static_cast<std::uint64_t>(chunk.stored_bytes)};
    if (range.offset > file_size || range.size > file_size - range.offset || chunk.unpacked_bytes < 0 ||
        chunk.unpacked_bytes > std::int64_t{1} << 40U)
      throw Error("the footer is damaged: a column does not fit the file");
    const std::uint64_t dictionary = std::min(range.size, chunk.data_offset - range.offset);
    // Writers end a page at about 1 MiB, but look at its size only after every 1,024 values.
    const std::uint64_t data = range.size - dictionary;
    const std::uint64_t page = std::min(data, (1U << 20U) + data / rows * 1280);
    const double expansion = static_cast<double>(chunk.unpacked_bytes) / static_cast<double>(range.size + 1);
    ranges_.push_back(range);
    pages_.push_back({dictionary, std::max(dictionary, page), expansion});
    unpacked_ += chunk.unpacked_bytes;
    cursor_bytes_ += bytes_for(pages_.size() - 1) + std::min<std::uint64_t>(range.size, parquet_buffer_bytes);
  }
  // A batch's arrays grow by doubling, and it has at least one row.
  cursor_bytes_ += ChunkInput::most_ahead(ranges_) + 2 * std::max(record_batch_bytes, unpacked_ / rows);
}

/// Arrow holds a page as it is stored and unpacked, and a copy of the dictionary. From Python, the next page
/// arrives in a buffer of its own.
std::uint64_t RowGroupLayout::bytes_for(std::size_t chunk) const {
  const Pages& pages = pages_[chunk];
  return std::min(2 * pages.largest, ranges_[chunk].size) +
         static_cast<std::uint64_t>(pages.expansion * static_cast<double>(pages.largest + pages.dictionary));
}

void RowGroupLayout::note_read(ByteRange read) {
  const auto after = std::ranges::upper_bound(ranges_, read.offset, {}, &ByteRange::offset);
  if (after == ranges_.begin()) return;
  const std::size_t chunk = after - ranges_.begin() - 1;
  const std::uint64_t before = bytes_for(chunk);
  pages_[chunk].largest = std::max(pages_[chunk].largest, read.size);
  cursor_bytes_ += bytes_for(chunk) - before;
}

std::unique_ptr<ShardCursor> open_row_group(const RowGroupSource& source, std::uint64_t first, Memory& memory,
                                            const std::stop_token& stop) {
  return std::make_unique<RowGroupCursor>(source, first, memory, stop);
}

}  // namespace millstream::detail
