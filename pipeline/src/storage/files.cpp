#include "millstream/pipeline/detail/files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <iterator>
#include <random>
#include <system_error>
#include <thread>

#include "millstream/pipeline/detail/fields.hpp"
#include "millstream/pipeline/detail/urls.hpp"
#include "storage/run_scope.hpp"
#include "storage/schemes.hpp"

namespace millstream::detail {
namespace {

void expect_regular(const OpenFile& file, const std::string& path) {
  if (file.status().kind != FileKind::file) throw Error(path + ": not a regular file");
}

}  // namespace

FileStatus stat_file(const std::string& path) {
  Storage* storage = find_storage(path);
  return storage != nullptr ? storage->stat(path, RunScope::stop()) : FileStatus();
}

std::uint64_t settled_state(const FileStatus& status) {
  // With no version, no change could be noticed. So the state is a new one, under which nothing is cached.
  if (status.kind == FileKind::file && status.version.empty()) {
    std::random_device chance;
    return std::uniform_int_distribution<std::uint64_t>()(chance);
  }
  std::this_thread::sleep_for(status.settles_in);
  return key_of(std::pair(status.size, status.version), 0).low;
}

FolderPage list_folder(const std::string& folder) {
  Storage& storage = storage_for(folder);
  const std::string path = folder.empty() || folder.ends_with('/') ? folder : folder + '/';
  FolderPage all = storage.list(path, {}, RunScope::stop());
  while (!all.next.empty()) {
    throw_if_stopped(RunScope::stop(), folder);
    FolderPage page = storage.list(path, all.next, RunScope::stop());
    std::ranges::move(page.names, std::back_inserter(all.names));
    all.next = std::move(page.next);
  }
  std::erase(all.names, "");  // An object store may keep a key for the folder itself.

  const FileKind kind = all.names.empty() ? kind_of(folder) : FileKind::folder;
  if (kind != FileKind::folder)
    throw Error({folder}, {}, std::generic_category().message(kind == FileKind::absent ? ENOENT : ENOTDIR));
  return all;
}

std::unique_ptr<OpenFile> open_file(const std::string& path) {
  std::unique_ptr<OpenFile> file = storage_for(path).open(path, RunScope::stop());
  if (!file) throw_absent(path);
  return file;
}

std::unique_ptr<OpenFile> open_regular_file(const std::string& path) {
  std::unique_ptr<OpenFile> file = open_file(path);
  expect_regular(*file, path);
  return file;
}

std::size_t read_at(const OpenFile& file, std::uint64_t offset, std::span<char> into) {
  return file.read(offset, into, RunScope::stop());
}

void expect_within(std::size_t limit, std::uint64_t size, const std::string& path) {
  if (size > limit) throw Error(fmt::format("{}: the file is over the limit of {} MiB", path, limit >> 20U));
}

std::optional<std::string> read_file_if_present(const std::string& path, std::size_t limit) {
  Storage& storage = storage_for(path);
  if (auto* remote = is_remote(path) ? dynamic_cast<RemoteStorage*>(&storage) : nullptr)
    return remote->read_whole(path, limit, RunScope::stop());
  const std::unique_ptr<OpenFile> file = storage.open(path, RunScope::stop());
  if (!file) return std::nullopt;
  expect_regular(*file, path);
  expect_within(limit, file->status().size, path);
  std::string contents(file->status().size, '\0');
  contents.resize(read_at(*file, 0, contents));
  return contents;
}

std::string read_file(const std::string& path, std::size_t limit) {
  std::optional<std::string> contents = read_file_if_present(path, limit);
  if (!contents) throw_absent(path);
  return std::move(*contents);
}

std::string first_bytes(const std::string& path, std::size_t count) try {
  if (kind_of(path) != FileKind::file) return {};  // Even opening a pipe would let its writer go.
  std::string start(count, '\0');
  start.resize(read_at(*open_file(path), 0, start));
  return start;
} catch (const Error&) {
  rethrow_if_run_fault();
  return {};
}

void throw_absent(std::string_view path) {
  // An expired grant or a wrong endpoint can look the same, and would take every other sample with it.
  if (is_remote(path)) throw RunFault({path}, {}, "there is no such file: the server answered 404");
  throw_system_error(path, ENOENT);
}

}  // namespace millstream::detail
