#include <algorithm>
#include <array>
#include <utility>

#include "millstream/pipeline/detail/byte_stream.hpp"
#include "millstream/pipeline/detail/crc32c.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "shards/bytes_file.hpp"
#include "shards/sample_file.hpp"

namespace millstream::detail {
namespace {

bool has_checksum(std::string_view bytes, std::string_view stored) {
  return masked_crc32c(bytes) == number_in<std::uint32_t>(stored);
}

/// A record is its length as a u64, that length's checksum, the data, and the data's checksum.
class TfRecordFile final : public SampleFile {
 public:
  explicit TfRecordFile(ByteStream stream) : stream_(std::move(stream)) {}

  std::optional<ShardSample> next() override {
    std::array<char, tfrecord_head> room{};
    const std::string_view head(room.data(), stream_.read(room));
    if (head.empty()) return std::nullopt;
    ++line_;
    if (!starts_a_tfrecord(head) && line_ == 1)
      throw Error({stream_.name()}, {}, "not a TFRecord file, plain or gzip");
    if (head.size() < tfrecord_head) fail_inside();
    if (!starts_a_tfrecord(head)) fail("the record's length is damaged, so no later record can be found");
    const auto length = number_in<std::uint64_t>(head);
    if (length > 1U << 30U) fail("the record is over the limit of 1 GiB");

    std::string data;
    data.reserve(std::min<std::size_t>(length, 64U << 20U));  // The file may be far shorter than it says.
    while (data.size() < length) {
      const std::string_view some = stream_.read_some(length - data.size());
      if (some.empty()) fail_inside();
      data += some;
    }
    std::array<char, 4> checksum{};
    if (stream_.read(checksum) < checksum.size()) fail_inside();
    offset_ += tfrecord_head + length + checksum.size();

    ShardSample sample;
    if (has_checksum(data, {checksum.data(), checksum.size()})) {
      sample.record.set("bytes", SharedBytes(std::move(data)));
    } else {
      sample.error = Error("the record is damaged: its checksum differs");
    }
    return sample;
  }

  std::optional<std::uint64_t> offset() const override { return offset_; }

 private:
  [[noreturn]] void fail(const char* cause) const { throw Error({stream_.name(), line_}, {}, cause); }
  [[noreturn]] void fail_inside() const { fail("the file ends inside the record"); }

  ByteStream stream_;
  std::uint64_t line_ = 0;
  std::uint64_t offset_ = 0;
};

}  // namespace

bool starts_a_tfrecord(std::string_view start) {
  return start.size() >= tfrecord_head && has_checksum(start.substr(0, 8), start.substr(8));
}

std::unique_ptr<SampleFile> open_tfrecords(std::unique_ptr<OpenFile> file, const std::string& path) {
  // The length of a first record can look like the start of gzip, as 35,615 does.
  std::array<char, tfrecord_head> start{};
  const bool plain =
      file->status().kind == FileKind::file && starts_a_tfrecord({start.data(), read_at(*file, 0, start)});
  return std::make_unique<TfRecordFile>(
      ByteStream(std::move(file), path, plain ? ByteStream::Inflate::never : ByteStream::Inflate::if_packed));
}

std::unique_ptr<SampleFile> open_part_of_tfrecords(const std::string& path, std::string_view bytes) {
  return std::make_unique<TfRecordFile>(
      ByteStream(std::make_unique<BytesFile>(bytes), path, ByteStream::Inflate::never));
}

}  // namespace millstream::detail
