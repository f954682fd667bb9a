#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

// The structs of Arrow's C data interface. Its specification fixes their layout, and this guard.
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

struct ArrowSchema {
  const char* format;
  const char* name;
  const char* metadata;
  std::int64_t flags;
  std::int64_t n_children;
  ArrowSchema** children;
  ArrowSchema* dictionary;
  void (*release)(ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  std::int64_t length;
  std::int64_t null_count;
  std::int64_t offset;
  std::int64_t n_buffers;
  std::int64_t n_children;
  const void** buffers;
  ArrowArray** children;
  ArrowArray* dictionary;
  void (*release)(ArrowArray*);
  void* private_data;
};

#endif

// What the Parquet source asks of Apache Arrow. C++ gets that from a private module, and Python from the
// user's own pyarrow. Neither of them opens a file or starts a thread.
namespace millstream::detail {

/// Owns an ArrowSchema or an ArrowArray.
template <class Struct>
struct Exported : Struct {
  Exported() : Struct{} {}
  Exported(const Exported&) = delete;
  Exported& operator=(const Exported&) = delete;
  ~Exported() {
    if (this->release != nullptr) this->release(this);
  }
};

/// The bytes of one file.
class ParquetInput {
 public:
  virtual ~ParquetInput() = default;

  virtual std::uint64_t size() const = 0;
  /// Fills `into`, which lies within the file. It keeps a failure for the source, since Arrow would reword
  /// it.
  virtual bool read(std::uint64_t offset, std::span<char> into) noexcept = 0;
};

/// The values of one leaf of the schema in one row group.
struct ColumnChunk {
  std::int64_t dictionary_offset = 0;  ///< 0 if there is none.
  std::int64_t data_offset = 0;
  std::int64_t stored_bytes = 0;
  std::int64_t unpacked_bytes = 0;
};

/// Arrow reads a page's header with this many bytes, and the rest of a larger page in one piece.
inline constexpr std::int64_t parquet_buffer_bytes = 1 << 16;

/// Exports a record batch of up to `rows` more rows, or returns false at the end.
using ArrowBatches = std::function<bool(std::int64_t rows, ArrowSchema&, ArrowArray&)>;

/// A file's parsed footer, which any number of threads may use.
class ParquetFooter {
 public:
  virtual ~ParquetFooter() = default;

  virtual void export_schema(ArrowSchema& schema) const = 0;
  /// The number of rows in each row group.
  virtual std::vector<std::int64_t> group_sizes() const = 0;
  virtual std::vector<ColumnChunk> chunks(int group, const std::vector<int>& leaves) const = 0;
  /// Decodes those leaves. The result uses `input` only while it is called.
  virtual ArrowBatches batches(ParquetInput& input, int group, const std::vector<int>& leaves) const = 0;
};

}  // namespace millstream::detail
