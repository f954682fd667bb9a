#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <stop_token>
#include <string>

namespace millstream::detail {

class Descriptor;

/// The bytes of a file or a pipe, inflated if they are gzip or zlib. Unlike gzread, it hands over what a pipe
/// has without waiting for more, and can be stopped. Failures are Errors that name the file.
class ByteStream {
 public:
  enum class Inflate : bool { never, if_packed };

  /// Once `stop` fires, a read that waits throws.
  explicit ByteStream(const std::string& path, std::stop_token stop = {});
  ByteStream(std::unique_ptr<Descriptor> file, std::stop_token stop, Inflate inflate);
  ByteStream(ByteStream&&) noexcept;
  ByteStream& operator=(ByteStream&&) noexcept;
  ~ByteStream();

  /// Makes the stream UTF-8, from text in any encoding that iconv knows. Bytes that are not valid in it are
  /// an Error with their line. Reads must then have room for a few characters.
  void recode_from(const std::string& encoding);

  /// At least one byte, or 0 at the end. Throws if a regular file has changed since it was opened.
  std::size_t read_some(std::span<char> into);
  /// Fills `into`, unless the stream ends first.
  std::size_t read(std::span<char> into);

  const std::string& name() const;

 private:
  class Inflater;
  class Recoder;
  struct Raw;

  std::size_t read_unpacked(std::span<char> into);

  std::unique_ptr<Raw> raw_;
  std::unique_ptr<Inflater> inflater_;
  std::unique_ptr<Recoder> recoder_;
  bool undecided_;
};

/// A hash of a regular file's stored bytes. A pipe, which can be read only once, gives 0.
std::uint64_t hash_contents(const std::string& path);

}  // namespace millstream::detail
