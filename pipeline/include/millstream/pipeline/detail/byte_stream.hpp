#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace millstream {
class OpenFile;
}  // namespace millstream

namespace millstream::detail {

class Blocks;
class Descriptor;

/// The bytes of a file in any storage, or of a pipe, inflated if they are gzip or zlib. Failures are Errors
/// that name the file, and one of them is that the file has changed. A stream that a stage opens stops with
/// the stage's run, reads ahead within its memory limit, and must not outlive it.
class ByteStream {
 public:
  enum class Inflate : bool { never, if_packed };

  explicit ByteStream(const std::string& path, Inflate inflate = Inflate::if_packed);
  /// `name` is what errors call the file.
  ByteStream(std::unique_ptr<OpenFile> file, std::string name, Inflate inflate);
  ByteStream(std::unique_ptr<Descriptor> pipe, Inflate inflate);
  ByteStream(ByteStream&&) noexcept;
  ByteStream& operator=(ByteStream&&) noexcept;
  ~ByteStream();

  /// Whether bytes start as gzip does, or zlib at its default level. No UTF-8 text starts like either.
  static bool is_packed(std::string_view start) {
    return start.starts_with("\x1f\x8b") || start.starts_with("x\x9c");
  }

  /// Before the first read: makes the stream UTF-8, from text in any encoding that iconv knows. Bytes that
  /// are not valid in it are an Error with their line.
  void recode_from(const std::string& encoding);

  /// From 1 to `most` bytes, or none at the end. It does not wait for more than a pipe has. Valid until the
  /// next read.
  std::string_view read_some(std::size_t most = SIZE_MAX);
  /// Fills `into`, unless the stream ends first.
  std::size_t read(std::span<char> into);

  const std::string& name() const { return name_; }

 private:
  std::string name_;
  std::unique_ptr<Blocks> blocks_;
  std::string_view rest_;  // Of the latest block.
};

/// A hash of a regular file's stored bytes. A pipe, which can be read only once, gives 0.
std::uint64_t hash_contents(const std::string& path);

}  // namespace millstream::detail
