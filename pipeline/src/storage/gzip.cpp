#define ZLIB_CONST
#include <zlib.h>

#include <array>
#include <new>
#include <utility>

#include "millstream/pipeline/detail/byte_stream.hpp"
#include "storage/blocks.hpp"

namespace millstream::detail {
namespace {

/// Unlike gzread, it reads from any storage, and hands over what a pipe has without waiting for more.
class Inflater final : public Blocks {
 public:
  /// `start` is what has already been taken from `input`, and lasts until the next block is.
  Inflater(std::unique_ptr<Blocks> input, std::string_view start, std::string name)
      : input_(std::move(input)), name_(std::move(name)) {
    constexpr int either_header = 32;
    if (inflateInit2(&zlib_, MAX_WBITS + either_header) != Z_OK) throw std::bad_alloc();
    feed(start);
  }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater() override { inflateEnd(&zlib_); }

  std::string_view next() override {
    zlib_.next_out = reinterpret_cast<Bytef*>(block_.data());
    zlib_.avail_out = block_.size();
    while (zlib_.avail_out == block_.size()) {
      if (status_ == Z_BUF_ERROR || (status_ == Z_STREAM_END && zlib_.avail_in == 0)) {
        feed(input_->next());
        if (zlib_.avail_in == 0 && status_ == Z_STREAM_END) break;
        if (zlib_.avail_in == 0) throw Error({name_}, {}, "the gzip data is cut short");
      }
      if (status_ == Z_STREAM_END && !begin_next_member()) continue;
      status_ = inflate(&zlib_, Z_NO_FLUSH);
      if (status_ != Z_OK && status_ != Z_STREAM_END && status_ != Z_BUF_ERROR)
        throw Error(
            {name_}, {},
            std::string("the gzip data is damaged: ") + (zlib_.msg != nullptr ? zlib_.msg : zError(status_)));
    }
    return {block_.data(), block_.size() - zlib_.avail_out};
  }

 private:
  void feed(std::string_view packed) {
    zlib_.next_in = reinterpret_cast<const Bytef*>(packed.data());
    zlib_.avail_in = packed.size();
  }

  /// Files joined with cat are one stream, and tar programs pad each with zeros. False if it needs input.
  bool begin_next_member() {
    for (; zlib_.avail_in > 0 && *zlib_.next_in == 0; --zlib_.avail_in) ++zlib_.next_in;
    if (zlib_.avail_in > 0) inflateReset(&zlib_);
    return zlib_.avail_in > 0;
  }

  std::unique_ptr<Blocks> input_;
  std::string name_;
  z_stream zlib_{};
  int status_ = Z_OK;  // Z_BUF_ERROR means that it needs input.
  std::array<char, usual_size> block_{};
};

/// Looks at the first two bytes, when they are first asked for.
class MaybePacked final : public Blocks {
 public:
  MaybePacked(std::unique_ptr<Blocks> input, std::string name)
      : input_(std::move(input)), name_(std::move(name)) {}

  std::string_view next() override {
    if (std::exchange(decided_, true)) return input_->next();
    std::string_view start = input_->next();
    if (start == "\x1f" || start == "x") {  // A pipe may give one byte at a time.
      joined_ = start;
      start = joined_ += input_->next();
    }
    if (!ByteStream::is_packed(start)) return start;
    input_ = std::make_unique<Inflater>(std::move(input_), start, name_);
    return input_->next();
  }

 private:
  std::unique_ptr<Blocks> input_;
  std::string name_;
  std::string joined_;
  bool decided_ = false;
};

}  // namespace

std::unique_ptr<Blocks> inflated_if_packed(std::unique_ptr<Blocks> input, std::string name) {
  return std::make_unique<MaybePacked>(std::move(input), std::move(name));
}

}  // namespace millstream::detail
