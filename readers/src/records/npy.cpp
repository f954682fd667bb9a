#include "millstream/readers/npy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "millstream/pipeline/detail/byte_stream.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "millstream/pipeline/sources.hpp"
#include "millstream/readers/file.hpp"
#include "records/npy_header.hpp"

namespace millstream {
namespace {

/// An open .npy file, which any number of threads may read. It is not mapped, since a mapped file that
/// shrinks kills the process.
class NpyFile {
 public:
  NpyFile(const std::string& path, const NpyOptions& options)
      : path_(path), file_(detail::open_regular_file(path)) {
    const std::size_t size = file_->status().size;
    std::string start(std::min(size, detail::NpyHeader::largest), '\0');
    read_at(0, std::as_writable_bytes(std::span(start)));
    try {
      header_ = detail::parse_npy_header(start, options.widen);
    } catch (const Error& error) {
      fail(error.cause(), error.hint());
    }
    const std::size_t needed = size_of(shape()) * header_.type.size;
    if (size - header_.size != needed) {
      fail(fmt::format("an array of {} takes {} bytes, but {} follow the header", to_string(shape()), needed,
                       size - header_.size));
    }
  }

  const Shape& shape() const { return header_.shape; }

  /// Taking the values as parts of the shape `part`, the one at `index`.
  Tensor read(std::size_t index, Shape part) const {
    const detail::NpyType& type = header_.type;
    const std::size_t count = size_of(part);
    auto values = allocate(count * type.size);
    if (header_.fortran_order) {
      read_fortran(index, part, values.get());
    } else {
      read_at(header_.size + index * count * type.size, {values.get(), count * type.size});
    }
    if (header_.big_endian) {
      for (std::size_t i = 0; i < count; ++i)
        std::ranges::reverse(std::span(values.get() + i * type.size, type.size));
    }
    if (type.widen != nullptr) {
      const auto stored = std::exchange(values, allocate(count * size_of(type.dtype)));
      type.widen(stored.get(), count, values.get());
    }
    return {std::move(values), type.dtype, std::move(part)};
  }

  [[noreturn]] void fail(const std::string& cause, std::string hint = {}) const {
    throw Error(path_ + ": " + cause, std::move(hint));
  }

 private:
  static std::shared_ptr<std::byte> allocate(std::size_t size) {
    return {static_cast<std::byte*>(::operator new(size)),
            [](std::byte* memory) { ::operator delete(memory); }};
  }

  /// The header has been checked against the size, and a file that changes throws, so no read is short.
  void read_at(std::size_t offset, std::span<std::byte> bytes) const {
    detail::read_at(*file_, offset, {reinterpret_cast<char*>(bytes.data()), bytes.size()});
  }

  /// The whole array is read at once. The values of a row lie apart, so each takes a read of its own.
  void read_fortran(std::size_t index, const Shape& part, std::byte* values) const {
    const std::size_t size = header_.type.size;
    const std::size_t count = size_of(part);
    const bool whole = part.size() == shape().size();
    std::vector<std::byte> stored(count * size);
    if (whole) read_at(header_.size, stored);
    for (std::size_t i = 0; !whole && i < count; ++i)
      read_at(header_.size + (index + i * shape()[0]) * size, {&stored[i * size], size});

    for (std::size_t i = 0; i < count; ++i) {
      std::size_t place = 0;
      std::size_t rest = i;
      for (const std::int64_t extent : part)
        place = place * extent + std::exchange(rest, rest / extent) % extent;
      std::copy_n(&stored[i * size], size, values + place * size);
    }
  }

  std::string path_;
  std::unique_ptr<OpenFile> file_;
  detail::NpyHeader header_;
};

/// Like a File, it tells a cache which file it is of, and in what state.
struct NpyRow {
  std::uint64_t file = 0;
  std::uint64_t index = 0;
  std::uint64_t state = 0;
};

auto fields(NpyRow& row) { return std::tie(row.file, row.index); }
std::uint64_t state_of(const NpyRow& row) { return row.state; }

}  // namespace

void save_npy(const std::filesystem::path& path, const Tensor& tensor) {
  std::string file = detail::npy_header_for(tensor);
  file.append(static_cast<const char*>(tensor.data()), tensor.bytes());
  detail::replace_file(path, file, detail::Sync::no);
}

Tensor load_npy(const std::filesystem::path& path, const NpyOptions& options) {
  const NpyFile file(path, options);
  return file.read(0, file.shape());
}

Reader<Tensor> npy_rows(const std::filesystem::path& path, const NpyOptions& options) {
  const NpyRow first{detail::key_of(path.native(), 0).low, 0, state_of(File{path})};
  const auto file = std::make_shared<const NpyFile>(path, options);
  const Shape& shape = file->shape();
  if (shape.empty()) file->fail("the array is a single number, and has no rows");

  const SourceOptions source{
      .name = "npy_index", .file = path, .fingerprint = [path] { return detail::hash_contents(path); }};
  const auto row_at = [first](std::uint64_t index) { return NpyRow{first.file, index, first.state}; };
  const auto read_row = [file, part = Shape(shape.begin() + 1, shape.end())](const NpyRow& row) {
    return file->read(row.index, part);
  };
  const std::string version = options.widen ? detail::version_of() : detail::version_of("as stored");
  return detail::indexable<NpyRow>(shape[0], source, row_at) |
         map({"npy_rows", version, Blocking::sometimes}, read_row);
}

}  // namespace millstream
