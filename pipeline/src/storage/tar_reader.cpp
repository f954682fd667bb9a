#include "millstream/pipeline/detail/tar_reader.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <exception>
#include <new>
#include <utility>

#include "millstream/pipeline/error.hpp"

namespace millstream::detail {
namespace {

/// Whether the zeros from `start` on, up to `end` or at most `slack` before it, can be how a tar program ends
/// an archive: two blocks, and then the rest of a record. A record has up to 20 blocks, unless it was made
/// larger on purpose, and then people choose 126 or a power of two.
bool is_tar_padding(std::int64_t start, std::int64_t end, std::int64_t slack) {
  constexpr std::int64_t block = 512;
  const auto ends_a_record_of = [&](std::int64_t blocks) {
    const std::int64_t record = blocks * block;
    const std::int64_t padded = (start + 2 * block + record - 1) / record * record;
    return padded <= end && end <= padded + slack;
  };
  for (std::int64_t blocks = 32; blocks <= 8192; blocks *= 2) {
    if (ends_a_record_of(blocks)) return true;
  }
  return end - start < (2 + 20) * block + slack || ends_a_record_of(126);
}

}  // namespace

struct TarReader::Archive {
  static la_ssize_t read(archive* /*tar*/, void* data, const void** block) {
    auto& self = *static_cast<Archive*>(data);
    try {
      const std::string_view bytes = self.stream.read_some();
      *block = bytes.data();
      return std::ssize(bytes);
    } catch (...) {
      self.failure = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  // The stream undoes a gzip layer, because libarchive does not verify its checksum.
  ByteStream stream;
  std::exception_ptr failure;  // Of the stream. It may not pass through libarchive.
  std::unique_ptr<archive, int (*)(archive*)> tar{archive_read_new(), archive_free};
};

TarReader::TarReader(ByteStream stream, EndBlocks end_blocks)
    : archive_(std::make_unique<Archive>(Archive{std::move(stream)})), end_blocks_(end_blocks) {
  archive* tar = archive_->tar.get();
  archive_read_support_format_tar(tar);
  archive_read_support_filter_bzip2(tar);
  archive_read_support_filter_xz(tar);
  archive_read_support_filter_zstd(tar);
  // Otherwise one block of zeros, from damage or from joining shards, would end the archive in silence. It
  // also makes the stream reach its end, where gzip's checksum is.
  check(archive_read_set_options(tar, "read_concatenated_archives") == ARCHIVE_OK);
  check(archive_read_open(tar, archive_.get(), nullptr, Archive::read, nullptr) == ARCHIVE_OK);
}

TarReader::~TarReader() = default;

void TarReader::check(bool success) const {
  if (archive_->failure) std::rethrow_exception(archive_->failure);
  if (!success && archive_errno(archive_->tar.get()) == ENOMEM) throw std::bad_alloc();
  if (!success)
    throw Error({archive_->stream.name()}, {}, "not a tar file, or one that is cut short or damaged");
}

/// Zeros would pass for the end of the archive, so a copy that stopped in a preallocated file would seem
/// whole. libarchive has just passed over any zeros, and then over up to `header_size` bytes of a header.
void TarReader::expect_only_padding(std::int64_t header_size) const {
  const std::int64_t start = archive_read_header_position(archive_->tar.get());
  const std::int64_t end = archive_filter_bytes(archive_->tar.get(), 0);
  if (end_blocks_ == EndBlocks::unchecked || is_tar_padding(start, end, header_size)) return;
  throw Error(
      {archive_->stream.name()}, {},
      fmt::format("members are missing: about {} KiB from byte {} on are zeros, more than tar pads with",
                  (end - start) >> 10, start),
      "copy the file again or, if it is whole, repack it with tar's default blocking factor");
}

std::optional<TarReader::Member> TarReader::next() {
  archive* tar = archive_->tar.get();
  for (archive_entry* entry = nullptr;;) {
    const int status = archive_read_next_header(tar, &entry);
    if (status == ARCHIVE_EOF) {
      if (end_blocks_ != EndBlocks::required) return std::nullopt;
      // libarchive also takes the end of the file for the end of the archive, without the zeros that mark it.
      check(archive_filter_bytes(tar, 0) > archive_read_header_position(tar));
      expect_only_padding(0);
      return std::nullopt;
    }
    // It leaves a name that the locale cannot show as it is. Other warnings are of damaged headers.
    const bool sound = status == ARCHIVE_OK || (status == ARCHIVE_WARN && archive_errno(tar) == EILSEQ);
    check(sound && archive_entry_pathname(entry) != nullptr && archive_entry_size(entry) >= 0);
    // Only attributes and the map of a sparse file can make a header longer than this.
    if (archive_entry_xattr_count(entry) == 0 && archive_entry_sparse_count(entry) == 0)
      expect_only_padding(12'288);
    if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry) != nullptr) continue;
    size_ = archive_entry_size(entry);
    Member member{archive_entry_pathname(entry), size_};
    if (archive_filter_count(tar) == 1) member.offset = archive_read_header_position(tar);
    return member;
  }
}

std::string TarReader::contents() {
  std::string bytes;
  // It grows as data comes, since a few bytes that claim a huge member must not cost its memory.
  for (std::size_t done = 0; done < size_; done = bytes.size()) {
    bytes.resize(std::min(size_, std::max(8 * done, std::size_t{16} << 20U)));
    // It stops early at a sparse file's last hole. A member that is cut short is a failure.
    check(archive_read_data(archive_->tar.get(), &bytes[done], bytes.size() - done) >= 0);
  }
  return bytes;
}

}  // namespace millstream::detail
