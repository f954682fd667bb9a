// A TFRecord file is refused, or gives records that account for all its bytes.

#include <cstring>

#include "harness.hpp"
#include "millstream/pipeline/detail/crc32c.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "shards/sample_file.hpp"

namespace {

/// Mutations would otherwise never get past the checksum of a length.
std::string with_sound_lengths(std::string file) {
  for (std::size_t at = 0; at + 12 <= file.size();) {
    const std::string_view length = std::string_view(file).substr(at, 8);
    const std::uint32_t checksum = ms::detail::masked_crc32c(length);
    std::memcpy(&file[at + 8], &checksum, sizeof checksum);
    at += 16 + std::min<std::uint64_t>(ms::detail::number_in<std::uint64_t>(length), file.size());
  }
  return file;
}

void read_records(std::string_view contents) {
  const std::string path = file_of(contents);
  const auto file = ms::detail::open_tfrecords(ms::detail::open_file(path), path);
  for (auto start = file->offset(); const auto sample = file->next(); start = file->offset()) {
    if (sample->error) continue;
    const std::string_view data = sample->record.get<ms::SharedBytes>("bytes").view();
    expect(file->offset() == start.value_or(0) + 16 + data.size(), "a record is its data and 16 bytes");
  }
  if (ms::detail::starts_a_tfrecord(contents))
    expect(file->offset() == contents.size(), "no byte is left over");
}

}  // namespace

extern "C" int fuzz_tfrecord(const std::uint8_t* data, std::size_t size) {
  const std::string contents(as_text(data, size));
  for (const std::string& file : {contents, with_sound_lengths(contents)}) {
    unless_refused([&] {
      read_records(file);
      return true;
    });
  }
  return 0;
}
