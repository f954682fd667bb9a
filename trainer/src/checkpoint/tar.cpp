#include "tar.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <memory>

#include "gzip_writer.hpp"
#include "millstream/pipeline/detail/tar_reader.hpp"
#include "millstream/pipeline/error.hpp"

namespace millstream::detail {
namespace {

using Archive = std::unique_ptr<archive, decltype(&archive_free)>;

constexpr std::size_t most_tar_bytes = std::size_t{8} << 30U;

}  // namespace

std::string pack_tar(Members members) {
  std::size_t bytes = 0;
  for (const CheckpointMember& member : members) bytes += member.contents.size() + member.values.bytes();
  if (bytes > most_tar_bytes) throw Error("the checkpoint would be over the limit of 8 GiB");
  GzipWriter file(bytes + 2048 * (members.size() + 1));
  const Archive tar(archive_write_new(), archive_free);
  const auto check = [&tar](la_ssize_t status) {
    if (status < ARCHIVE_OK)
      throw Error(std::string("cannot write a tar file: ") + archive_error_string(tar.get()));
    return status;
  };
  const auto append = [](archive*, void* out, const void* block, std::size_t size) {
    static_cast<GzipWriter*>(out)->write({static_cast<const char*>(block), size});
    return static_cast<la_ssize_t>(size);
  };
  check(archive_write_set_format_gnutar(tar.get()));
  check(archive_write_set_bytes_per_block(tar.get(), 0));  // The data then passes through without a copy.
  check(archive_write_open(tar.get(), &file, nullptr, append, nullptr));

  for (CheckpointMember& stored : members) {
    const auto [name, contents, values] = std::move(stored);
    const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                              archive_entry_free);
    archive_entry_set_pathname(entry.get(), name.c_str());
    archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
    archive_entry_set_size(entry.get(), static_cast<la_int64_t>(contents.size() + values.bytes()));
    check(archive_write_header(tar.get(), entry.get()));
    for (std::string_view rest :
         {std::string_view(contents), {static_cast<const char*>(values.data()), values.bytes()}}) {
      // One call takes under 2 GiB, and what is not given is filled with zeros.
      while (!rest.empty())
        rest.remove_prefix(check(archive_write_data(tar.get(), rest.data(), rest.size())));
    }
  }
  check(archive_write_close(tar.get()));
  return std::move(file).finish();
}

Members read_tar(const std::string& path) {
  TarReader tar(path, TarReader::EndBlocks::optional);
  Members members;
  for (std::size_t room = most_tar_bytes; auto member = tar.next();) {
    if (member->size > room) throw Error(path + ": the contents are over the limit of 8 GiB");
    room -= member->size;
    members.push_back({std::move(member->path), tar.contents()});
  }
  return members;
}

}  // namespace millstream::detail
