#include "tar.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <memory>

#include "millstream/pipeline/detail/tar_reader.hpp"
#include "millstream/pipeline/error.hpp"

namespace millstream::detail {
namespace {

using Archive = std::unique_ptr<archive, decltype(&archive_free)>;

constexpr std::size_t most_tar_bytes = std::size_t{8} << 30U;

}  // namespace

std::string pack_tar(Members members) {
  std::size_t bytes = 0;
  for (const auto& [name, contents] : members) bytes += contents.size();
  if (bytes > most_tar_bytes) throw Error("the checkpoint would be over the limit of 8 GiB");
  // Growing would hold the file twice. Memory that is reserved and not written costs nothing.
  std::string file;
  file.reserve(bytes + bytes / 1024 + 2048 * (members.size() + 1));
  const Archive tar(archive_write_new(), archive_free);
  const auto check = [&tar](la_ssize_t status) {
    if (status < ARCHIVE_OK)
      throw Error(std::string("cannot write a tar file: ") + archive_error_string(tar.get()));
    return status;
  };
  const auto append = [](archive*, void* out, const void* block, std::size_t size) {
    static_cast<std::string*>(out)->append(static_cast<const char*>(block), size);
    return static_cast<la_ssize_t>(size);
  };
  check(archive_write_set_format_gnutar(tar.get()));
  check(archive_write_add_filter_gzip(tar.get()));
  check(archive_write_set_options(tar.get(),
                                  "gzip:!timestamp,gzip:compression-level=1"));  // Floats barely shrink.
  check(archive_write_set_bytes_in_last_block(tar.get(), 1));
  check(archive_write_open(tar.get(), &file, nullptr, append, nullptr));

  for (auto& [name, stored] : members) {
    const std::string contents = std::move(stored);
    const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                              archive_entry_free);
    archive_entry_set_pathname(entry.get(), name.c_str());
    archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
    archive_entry_set_size(entry.get(), std::ssize(contents));
    check(archive_write_header(tar.get(), entry.get()));
    // One call takes under 2 GiB, and what is not given is filled with zeros.
    for (std::string_view rest = contents; !rest.empty();)
      rest.remove_prefix(check(archive_write_data(tar.get(), rest.data(), rest.size())));
  }
  check(archive_write_close(tar.get()));
  return file;
}

Members read_tar(const std::string& path) {
  TarReader tar(path, TarReader::EndBlocks::optional);
  Members members;
  for (std::size_t room = most_tar_bytes; auto member = tar.next();) {
    if (member->size > room) throw Error(path + ": the contents are over the limit of 8 GiB");
    room -= member->size;
    members.emplace_back(std::move(member->path), tar.contents());
  }
  return members;
}

}  // namespace millstream::detail
