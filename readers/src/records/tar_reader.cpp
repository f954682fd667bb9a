#include "records/tar_reader.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>

#include <cerrno>
#include <new>
#include <utility>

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

/// WebDataset passes over a file with no extension, such as README, and over metadata in __name__.
bool is_beside_samples(std::string_view path, std::size_t key_length) {
  if (key_length == path.size()) return true;
  if (path.starts_with("./")) path.remove_prefix(2);
  const std::string_view top = path.substr(0, path.find('/'));
  return top.size() >= 4 && top.starts_with("__") && top.ends_with("__");
}

}  // namespace

TarReader::TarReader(const std::string& path, TarContents contents, std::stop_token stop)
    : contents_(contents), stream_(path, std::move(stop)), tar_(archive_read_new(), archive_free) {
  const auto read = [](archive* /*tar*/, void* data, const void** block) -> la_ssize_t {
    auto& self = *static_cast<TarReader*>(data);
    try {
      *block = self.block_.data();
      return static_cast<la_ssize_t>(self.stream_.read_some(self.block_));
    } catch (...) {
      self.failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  };
  archive_read_support_format_tar(tar_.get());
  archive_read_support_filter_bzip2(tar_.get());
  archive_read_support_filter_xz(tar_.get());
  archive_read_support_filter_zstd(tar_.get());
  // Otherwise one block of zeros, from damage or from joining shards, would end the shard in silence.
  check(archive_read_set_options(tar_.get(), "read_concatenated_archives") == ARCHIVE_OK);
  check(archive_read_open(tar_.get(), this, nullptr, read, nullptr) == ARCHIVE_OK);
  ahead_ = next_member();
}

void TarReader::check(bool success) const {
  if (failure_) std::rethrow_exception(failure_);
  if (!success && archive_errno(tar_.get()) == ENOMEM) throw std::bad_alloc();
  if (!success) throw Error({stream_.name()}, {}, "not a tar file, or one that is cut short or damaged");
}

/// Zeros would pass for the end of the archive, so a copy that stopped in a preallocated file would seem
/// whole. libarchive has just passed over any zeros, and then over up to `header_size` bytes of a header.
void TarReader::expect_only_padding(std::int64_t header_size) const {
  const std::int64_t start = archive_read_header_position(tar_.get());
  const std::int64_t end = archive_filter_bytes(tar_.get(), 0);
  if (is_tar_padding(start, end, header_size)) return;
  throw Error(
      {stream_.name()}, {},
      fmt::format("members are missing: about {} KiB from byte {} on are zeros, more than tar pads with",
                  (end - start) >> 10, start),
      "copy the shard again or, if it is whole, repack it with tar's default blocking factor");
}

std::optional<TarReader::Member> TarReader::next_member() {
  for (archive_entry* entry = nullptr;;) {
    const int status = archive_read_next_header(tar_.get(), &entry);
    if (status == ARCHIVE_EOF) {
      // libarchive also takes the end of the file for the end of the archive, without the zeros that mark it.
      check(archive_filter_bytes(tar_.get(), 0) > archive_read_header_position(tar_.get()));
      expect_only_padding(0);
      return std::nullopt;
    }
    // It leaves a name that the locale cannot show as it is. Other warnings are of damaged headers.
    const bool sound =
        status == ARCHIVE_OK || (status == ARCHIVE_WARN && archive_errno(tar_.get()) == EILSEQ);
    check(sound && archive_entry_pathname(entry) != nullptr && archive_entry_size(entry) >= 0);
    // Only attributes and the map of a sparse file can make a header longer than this.
    if (archive_entry_xattr_count(entry) == 0 && archive_entry_sparse_count(entry) == 0)
      expect_only_padding(12'288);
    std::string path = archive_entry_pathname(entry);
    const std::size_t name = path.rfind('/') + 1;
    if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry) != nullptr ||
        path[name] == '.')
      continue;
    const std::size_t key_length = std::min(path.find('.', name), path.size());
    if (contents_ == TarContents::samples && is_beside_samples(path, key_length)) continue;
    return Member{std::move(path), key_length, static_cast<std::size_t>(archive_entry_size(entry))};
  }
}

std::optional<TarSample> TarReader::next() {
  if (!ahead_) return std::nullopt;
  TarSample sample{ahead_->path.substr(0, ahead_->key_length)};
  std::size_t bytes = 0;
  for (; ahead_ && ahead_->path.compare(0, ahead_->key_length, sample.key) == 0; ahead_ = next_member()) {
    const bool crowded = sample.members.size() == 1000;
    if (contents_ == TarContents::files && (crowded || (bytes > 0 && bytes + ahead_->size > 64U << 20U)))
      break;
    bytes += ahead_->size;
    if (crowded || bytes > 1U << 30U) {
      throw Error({stream_.name()}, {},
                  fmt::format("{}: the sample is over the limit of {}", ahead_->path,
                              crowded ? "1,000 members" : "1 GiB"));
    }
    std::string contents(ahead_->size, '\0');
    // It stops early at a sparse file's last hole. A member that is cut short is a failure.
    check(archive_read_data(tar_.get(), contents.data(), contents.size()) >= 0);
    sample.members.emplace_back(std::move(ahead_->path), std::move(contents));
  }
  return sample;
}

}  // namespace millstream::detail
