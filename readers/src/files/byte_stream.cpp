#include "millstream/readers/detail/byte_stream.hpp"

#include <fcntl.h>
#include <iconv.h>
#include <poll.h>
#include <unistd.h>
#include <xxhash.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <utility>
#include <vector>

#include "millstream/pipeline/detail/files.hpp"
#include "millstream/pipeline/error.hpp"

namespace millstream::detail {

/// The stored bytes.
struct ByteStream::Raw {
  std::size_t read(std::span<char> into) {
    if (peeked.empty()) return read_file(into);
    const std::size_t count = peeked.copy(into.data(), into.size());
    peeked.erase(0, count);
    return count;
  }

  /// The first two bytes, unless the first alone rules out a packed stream.
  std::string_view peek() {
    for (char c = 0; peeked.size() < 2 && read_file({&c, 1}) > 0;) {
      peeked += c;
      if (c != '\x1f' && c != 'x') break;
    }
    return peeked;
  }

  std::size_t read_file(std::span<char> into) const {
    for (pollfd input{file->get(), POLLIN, 0};;) {
      if (stop.stop_requested()) throw Error({file->name()}, {}, "reading was stopped");
      if (poll(&input, 1, 20) <= 0) continue;
      const ssize_t count = ::read(file->get(), into.data(), into.size());
      if (count < 0 && (errno == EAGAIN || errno == EINTR)) continue;
      if (count < 0) throw_file_error(file->name());
      // A list that is cut short would otherwise just seem to end, perhaps inside a line.
      if (file->state() != opened)
        throw Error({file->name()}, {}, "the file changed while it was being read");
      return count;
    }
  }

  std::unique_ptr<Descriptor> file;
  std::stop_token stop;
  std::uint64_t opened = file->state();
  std::string peeked;
};

class ByteStream::Inflater {
 public:
  Inflater() {
    constexpr int either_header = 32;
    if (inflateInit2(&zlib_, MAX_WBITS + either_header) != Z_OK) throw std::bad_alloc();
  }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater() { inflateEnd(&zlib_); }

  std::size_t read(Raw& raw, std::span<char> into) {
    const auto room = static_cast<uInt>(std::min<std::size_t>(into.size(), 1U << 30U));
    zlib_.next_out = reinterpret_cast<Bytef*>(into.data());
    zlib_.avail_out = room;
    while (zlib_.avail_out == room) {
      if (status_ == Z_BUF_ERROR || (status_ == Z_STREAM_END && zlib_.avail_in == 0)) {
        zlib_.next_in = reinterpret_cast<Bytef*>(packed_.data());
        zlib_.avail_in = raw.read(packed_);
        if (zlib_.avail_in == 0 && status_ == Z_STREAM_END) break;
        if (zlib_.avail_in == 0) throw Error({raw.file->name()}, {}, "the gzip data is cut short");
      }
      if (status_ == Z_STREAM_END && !begin_next_member()) continue;
      status_ = inflate(&zlib_, Z_NO_FLUSH);
      if (status_ != Z_OK && status_ != Z_STREAM_END && status_ != Z_BUF_ERROR)
        throw Error(
            {raw.file->name()}, {},
            std::string("the gzip data is damaged: ") + (zlib_.msg != nullptr ? zlib_.msg : zError(status_)));
    }
    return room - zlib_.avail_out;
  }

 private:
  /// Files joined with cat are one stream, and tar programs pad each with zeros. False if it needs input.
  bool begin_next_member() {
    for (; zlib_.avail_in > 0 && *zlib_.next_in == 0; --zlib_.avail_in) ++zlib_.next_in;
    if (zlib_.avail_in > 0) inflateReset(&zlib_);
    return zlib_.avail_in > 0;
  }

  z_stream zlib_{};
  int status_ = Z_BUF_ERROR;  // Which means that it needs input.
  std::array<char, 1U << 16U> packed_{};
};

class ByteStream::Recoder {
 public:
  explicit Recoder(const std::string& encoding)
      : encoding_(encoding), iconv_(iconv_open("UTF-8", encoding.c_str())) {
    if (reinterpret_cast<std::intptr_t>(iconv_) == -1)
      throw std::invalid_argument("the encoding '" + encoding + "' is not among those that `iconv -l` lists");
  }
  Recoder(const Recoder&) = delete;
  Recoder& operator=(const Recoder&) = delete;
  ~Recoder() { iconv_close(iconv_); }

  std::size_t read(ByteStream& stream, std::span<char> into) {
    char* out = into.data();
    std::size_t room = into.size();
    while (true) {
      char* in = pending_.data();
      std::size_t left = pending_.size();
      const bool invalid = iconv(iconv_, &in, &left, &out, &room) == SIZE_MAX && errno == EILSEQ;
      pending_.erase(0, pending_.size() - left);
      if (room < into.size()) break;
      if (!invalid && read_more(stream)) continue;
      if (!pending_.empty()) {
        throw Error({stream.name(), std::max(feeds_, returns_) + 1}, {}, "the text is not " + encoding_,
                    "name the file's encoding with --encoding");
      }
      iconv(iconv_, nullptr, nullptr, &out, &room);  // It may hold back a letter that an accent could follow.
      break;
    }
    feeds_ += std::count(into.data(), out, '\n');
    returns_ += std::count(into.data(), out, '\r');
    return into.size() - room;
  }

 private:
  bool read_more(ByteStream& stream) {
    std::array<char, 1U << 14U> block{};
    const std::size_t count = stream.read_unpacked(block);
    pending_.append(block.data(), count);
    return count > 0;
  }

  std::string encoding_;
  iconv_t iconv_;
  std::string pending_;
  std::uint64_t feeds_ = 0;
  std::uint64_t returns_ = 0;
};

// Without O_NONBLOCK, opening a named pipe would wait for a writer.
ByteStream::ByteStream(const std::string& path, std::stop_token stop)
    : ByteStream(std::make_unique<Descriptor>(path, O_RDONLY | O_NONBLOCK), std::move(stop),
                 Inflate::if_packed) {}

ByteStream::ByteStream(std::unique_ptr<Descriptor> file, std::stop_token stop, Inflate inflate)
    : raw_(std::make_unique<Raw>(Raw{std::move(file), std::move(stop)})),
      undecided_(inflate == Inflate::if_packed) {}

ByteStream::ByteStream(ByteStream&&) noexcept = default;
ByteStream& ByteStream::operator=(ByteStream&&) noexcept = default;
ByteStream::~ByteStream() = default;

const std::string& ByteStream::name() const { return raw_->file->name(); }

void ByteStream::recode_from(const std::string& encoding) { recoder_ = std::make_unique<Recoder>(encoding); }

std::size_t ByteStream::read_some(std::span<char> into) {
  return recoder_ ? recoder_->read(*this, into) : read_unpacked(into);
}

std::size_t ByteStream::read_unpacked(std::span<char> into) {
  if (std::exchange(undecided_, false)) {
    // gzip, then zlib at its default level. No UTF-8 text starts like either.
    if (const std::string_view start = raw_->peek(); start == "\x1f\x8b" || start == "x\x9c")
      inflater_ = std::make_unique<Inflater>();
  }
  return inflater_ ? inflater_->read(*raw_, into) : raw_->read(into);
}

std::size_t ByteStream::read(std::span<char> into) {
  std::size_t done = 0;
  while (done < into.size()) {
    const std::size_t count = read_some(into.subspan(done));
    if (count == 0) break;
    done += count;
  }
  return done;
}

std::uint64_t hash_contents(const std::string& path) {
  std::error_code ignored;
  if (std::filesystem::is_other(path, ignored)) return 0;
  ByteStream stream(std::make_unique<Descriptor>(path, O_RDONLY), {}, ByteStream::Inflate::never);
  std::vector<char> block(1U << 18U);
  std::uint64_t hash = 0;
  while (const std::size_t count = stream.read(block)) hash = XXH3_64bits_withSeed(block.data(), count, hash);
  return hash;
}

}  // namespace millstream::detail
