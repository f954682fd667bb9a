#include "remote/service.hpp"

#include <utility>

#include "millstream/pipeline/detail/urls.hpp"
#include "remote/object.hpp"

namespace millstream::remote {
namespace {

[[noreturn]] void throw_not_a_file(const std::string& path) {
  throw RunFault({path}, {}, "it names a folder, and not a file");
}

}  // namespace

Resource Service::expect_file_at(const std::string& path) {
  std::optional<Resource> resource = file_at(path);
  if (!resource) throw_not_a_file(path);
  return std::move(*resource);
}

/// The right to read files need not come with the right to list them.
bool Service::is_visible_folder(const std::string& path, const std::stop_token& stop) try {
  return is_folder(path, stop);
} catch (const Forbidden&) {
  return false;
}

FileStatus Service::stat(const std::string& path, const std::stop_token& stop) {
  std::optional<Resource> resource = file_at(path);
  if (!resource) return {is_folder(path, stop) ? FileKind::folder : FileKind::absent};
  try {
    if (const auto file = open_object(std::move(*resource), stop)) return file->status();
  } catch (const Forbidden&) {
    // A right to "photos/*" does not cover the key "photos".
    if (is_visible_folder(path, stop)) return {FileKind::folder};
    throw;
  }
  return {is_visible_folder(path, stop) ? FileKind::folder : FileKind::absent};
}

FileStatus Service::read(const std::string& path, std::uint64_t offset, std::span<char> into,
                         const std::stop_token& stop) {
  return read_range(expect_file_at(path), offset, into, stop);
}

std::unique_ptr<OpenFile> Service::open(const std::string& path, const std::stop_token& stop) {
  std::unique_ptr<OpenFile> file = open_object(expect_file_at(path), stop);
  if (file && file->status().kind != FileKind::file) throw_not_a_file(path);
  return file;
}

std::optional<std::string> Service::read_whole(const std::string& path, std::size_t limit,
                                               const std::stop_token& stop) {
  return read_object(expect_file_at(path), limit, stop);
}

}  // namespace millstream::remote

extern "C" millstream::detail::RemoteStorage* millstream_remote_storage(const char* path) {
  namespace remote = millstream::remote;
  // They are never destroyed, since a run may still be reading while the program exits.
  static auto* const web = remote::web_service().release();
  static auto* const s3 = remote::s3_service().release();
  static auto* const hub = remote::hub_service().release();
  if (millstream::detail::is_web(path)) return web;
  return std::string_view(path).starts_with("s3:") ? s3 : hub;
}
