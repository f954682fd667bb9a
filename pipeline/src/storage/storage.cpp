#include "millstream/pipeline/storage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "millstream/pipeline/detail/fork.hpp"
#include "millstream/pipeline/detail/module.hpp"
#include "millstream/pipeline/detail/urls.hpp"
#include "storage/schemes.hpp"

namespace millstream {
namespace {

/// The length of what could be a scheme at the start of `text`.
std::size_t scheme_length(std::string_view text) {
  const auto is_letter = [](char c) { return (c | ' ') >= 'a' && (c | ' ') <= 'z'; };
  const auto fits = [&](char c) {
    return is_letter(c) || (c >= '0' && c <= '9') || c == '+' || c == '-' || c == '.';
  };
  return !text.empty() && is_letter(text.front()) ? std::ranges::find_if_not(text, fits) - text.begin() : 0;
}

/// Empty for a local path.
std::string_view scheme_of(std::string_view path) {
  const std::size_t length = scheme_length(path);
  return path.substr(0, path.substr(length).starts_with("://") ? length : 0);
}

/// Nothing is ever removed or destroyed, since a run may still be reading, even while the program exits.
struct AddedStorages {
  static AddedStorages& all() {
    static auto* const storages = new AddedStorages;
    return *storages;
  }

  detail::ForkSafeMutex mutex;
  std::map<std::string, std::vector<std::shared_ptr<Storage>>, std::less<>>
      by_scheme;  // The last one serves.
};

Storage* added_storage(std::string_view scheme) {
  AddedStorages& added = AddedStorages::all();
  const std::scoped_lock lock(added.mutex);
  const auto found = added.by_scheme.find(scheme);
  return found != added.by_scheme.end() ? found->second.back().get() : nullptr;
}

Storage* remote_storage(std::string_view path) {
  using Chooser = detail::RemoteStorage*(const char*);
  static detail::ForkSafeMutex loading;
  const std::scoped_lock lock(loading);
  static auto* const choose = reinterpret_cast<Chooser*>(detail::module_function(
      "remote", "millstream_remote_storage",
      "install libcurl; on Debian or Ubuntu, that is the package libcurl4", {"URLs", "build it again"}));
  return choose(std::string(path).c_str());
}

/// A file of a storage that keeps no handles.
class FileByPath final : public OpenFile {
 public:
  FileByPath(Storage& storage, std::string path, FileStatus status)
      : OpenFile(std::move(status)), storage_(&storage), path_(std::move(path)) {}

  std::size_t read(std::uint64_t offset, std::span<char> into, const std::stop_token& stop) const override {
    if (into.empty() || offset >= status().size) return 0;
    into = into.first(std::min(into.size(), status().size - offset));
    const FileStatus now = storage_->read(path_, offset, into, stop);
    if (now.size != status().size || now.version != status().version) detail::throw_changed(path_);
    return into.size();
  }

 private:
  Storage* storage_;
  std::string path_;
};

}  // namespace

std::unique_ptr<OpenFile> Storage::open(const std::string& path, const std::stop_token& stop) {
  FileStatus status = stat(path, stop);
  if (status.kind == FileKind::absent) return nullptr;
  if (status.kind != FileKind::file) throw Error(path + ": not a regular file");
  return std::make_unique<FileByPath>(*this, path, std::move(status));
}

void add_storage(std::string scheme, std::shared_ptr<Storage> storage) {
  detail::require(!scheme.empty() && scheme_length(scheme) == scheme.size(),
                  "add_storage: a scheme is a letter, and then any letters, digits, '+', '-' or '.'");
  detail::require(storage != nullptr, "add_storage: the storage is null");
  AddedStorages& added = AddedStorages::all();
  const std::scoped_lock lock(added.mutex);
  added.by_scheme[std::move(scheme)].push_back(std::move(storage));
}

Storage* detail::find_storage(std::string_view path) {
  const std::string_view scheme = scheme_of(path);
  if (scheme.empty()) return &local_storage();
  if (Storage* added = added_storage(scheme)) return added;
  return is_remote(path) ? remote_storage(path) : nullptr;
}

Storage& storage_for(std::string_view path) {
  if (Storage* storage = detail::find_storage(path)) return *storage;
  throw Error(fmt::format("{}: no storage is known for {}://", path, scheme_of(path)),
              "copy the data to a local folder or, in a program, give the scheme a storage with add_storage");
}

bool detail::has_scheme(std::string_view path) { return !scheme_of(path).empty(); }

void detail::expect_local(const std::string& path, std::string_view what) {
  if (has_scheme(path)) throw Error({path}, {}, fmt::format("{} must be local", what));
}

}  // namespace millstream
