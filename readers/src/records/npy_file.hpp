#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "millstream/pipeline/detail/byte_stream.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "millstream/readers/npy.hpp"
#include "records/npy_header.hpp"

namespace millstream::detail {

/// An open .npy file, which any number of threads may read. It is not mapped, since a mapped file that
/// shrinks kills the process.
class NpyFile {
 public:
  NpyFile(const std::string& path, const NpyOptions& options)
      : NpyFile(open_regular_file(path), path, options) {}

  NpyFile(std::unique_ptr<OpenFile> file, std::string path, const NpyOptions& options)
      : path_(std::move(path)), file_(std::move(file)) {
    const std::size_t size = file_->status().size;
    std::string start(std::min(size, NpyHeader::largest), '\0');
    read_at(0, std::as_writable_bytes(std::span(start)));
    try {
      header_ = parse_npy_header(start, options.widen);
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
  DType dtype() const { return header_.type.dtype; }
  /// Whether the values of a row lie together.
  bool is_in_c_order() const { return !header_.fortran_order; }

  using Allocate = std::function<std::shared_ptr<std::byte>(std::size_t bytes)>;

  /// As many values as fill `part`, from the start of row `index`. In Fortran order, that must be one row or
  /// all.
  Tensor read(std::size_t index, Shape part, const Allocate& allocate = from_the_heap) const {
    const NpyType& type = header_.type;
    const std::size_t count = size_of(part);
    auto values = allocate(count * type.size);
    if (header_.fortran_order) {
      read_fortran(index, part, values.get());
    } else {
      read_at(header_.size + (index > 0 ? index * (size_of(shape()) / shape()[0]) * type.size : 0),
              {values.get(), count * type.size});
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
  static std::shared_ptr<std::byte> from_the_heap(std::size_t size) {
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
  NpyHeader header_;
};

}  // namespace millstream::detail
