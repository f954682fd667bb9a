// The only file that sees Arrow's headers, which are slow to compile.

#include <arrow/buffer.h>
#include <arrow/c/bridge.h>
#include <arrow/io/interfaces.h>
#include <arrow/memory_pool.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/reader.h>

#include "millstream/pipeline/error.hpp"
#include "millstream/readers/detail/parquet_library.hpp"

namespace millstream::detail {
namespace {

void check(const arrow::Status& status) {
  if (status.IsOutOfMemory()) throw std::bad_alloc();
  if (!status.ok()) throw Error(status.message());
}

template <class T>
T checked(arrow::Result<T>&& result) {
  check(result.status());
  return std::move(result).ValueUnsafe();
}

/// Arrow's own allocator keeps much of what is freed, which the memory limit could not cover.
arrow::MemoryPool* pool() { return arrow::system_memory_pool(); }

class ArrowInput final : public arrow::io::RandomAccessFile {
 public:
  explicit ArrowInput(ParquetInput& input) : input_(&input), size_(static_cast<std::int64_t>(input.size())) {}

  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }
  arrow::Result<std::int64_t> GetSize() override { return size_; }
  arrow::Result<std::int64_t> Tell() const override { return offset_; }

  arrow::Status Seek(std::int64_t offset) override {
    if (offset < 0 || offset > size_) return arrow::Status::IOError("an offset lies outside the file");
    offset_ = offset;
    return arrow::Status::OK();
  }

  arrow::Result<std::int64_t> Read(std::int64_t count, void* into) override {
    count = within_file(count);
    if (!input_->read(offset_, {static_cast<char*>(into), static_cast<std::size_t>(count)}))
      return arrow::Status::IOError("a read has failed");
    offset_ += count;
    return count;
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(std::int64_t count) override {
    std::shared_ptr<arrow::Buffer> buffer = checked(arrow::AllocateBuffer(within_file(count), pool()));
    ARROW_RETURN_NOT_OK(Read(count, buffer->mutable_data()));
    return buffer;
  }

 private:
  std::int64_t within_file(std::int64_t count) const {
    return std::clamp<std::int64_t>(count, 0, size_ - offset_);
  }

  ParquetInput* input_;
  std::int64_t size_;
  std::int64_t offset_ = 0;
};

/// With no `metadata`, it reads the footer.
std::shared_ptr<parquet::arrow::FileReader> reader_of(ParquetInput& input,
                                                      std::shared_ptr<parquet::FileMetaData> metadata) {
  parquet::ReaderProperties pages(pool());
  pages.enable_buffered_stream();
  pages.set_buffer_size(parquet_buffer_bytes);
  pages.set_page_checksum_verification(true);
  parquet::ArrowReaderProperties arrays(false);
  arrays.set_pre_buffer(false);
  parquet::arrow::FileReaderBuilder builder;
  check(builder.Open(std::make_shared<ArrowInput>(input), pages, std::move(metadata)));
  return checked(builder.memory_pool(pool())->properties(arrays)->Build());
}

class ArrowFooter final : public ParquetFooter {
 public:
  explicit ArrowFooter(ParquetInput& input) {
    const auto reader = reader_of(input, nullptr);
    metadata_ = reader->parquet_reader()->metadata();
    check(reader->GetSchema(&schema_));
  }

  void export_schema(ArrowSchema& schema) const override { check(arrow::ExportSchema(*schema_, &schema)); }

  std::vector<std::int64_t> group_sizes() const override {
    std::vector<std::int64_t> sizes(metadata_->num_row_groups());
    for (int group = 0; group < std::ssize(sizes); ++group)
      sizes[group] = metadata_->RowGroup(group)->num_rows();
    return sizes;
  }

  std::vector<ColumnChunk> chunks(int group, const std::vector<int>& leaves) const override {
    const auto columns = metadata_->RowGroup(group);
    std::vector<ColumnChunk> chunks;
    for (const int leaf : leaves) {
      const auto chunk = columns->ColumnChunk(leaf);
      chunks.push_back({chunk->has_dictionary_page() ? chunk->dictionary_page_offset() : 0,
                        chunk->data_page_offset(), chunk->total_compressed_size(),
                        chunk->total_uncompressed_size()});
    }
    return chunks;
  }

  ArrowBatches batches(ParquetInput& input, int group, const std::vector<int>& leaves) const override {
    struct Readers {
      std::shared_ptr<parquet::arrow::FileReader> file;
      std::shared_ptr<arrow::RecordBatchReader> batches;  // It refers to the other, so it goes first.
    } readers{reader_of(input, metadata_)};
    readers.batches = checked(readers.file->GetRecordBatchReader({group}, leaves));
    return [readers](std::int64_t rows, ArrowSchema& schema, ArrowArray& array) {
      readers.file->set_batch_size(rows);
      const auto batch = checked(readers.batches->Next());
      if (batch) check(arrow::ExportRecordBatch(*batch, &array, &schema));
      return batch != nullptr;
    };
  }

 private:
  std::shared_ptr<parquet::FileMetaData> metadata_;
  std::shared_ptr<arrow::Schema> schema_;
};

}  // namespace
}  // namespace millstream::detail

/// The caller owns the result.
extern "C" millstream::detail::ParquetFooter* millstream_read_footer(
    millstream::detail::ParquetInput* input) {
  return new millstream::detail::ArrowFooter(*input);
}
