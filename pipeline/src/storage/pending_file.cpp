#include "millstream/pipeline/detail/pending_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <utility>

#include "millstream/pipeline/error.hpp"

namespace millstream::detail {
namespace {

std::filesystem::path prepared_target(const std::filesystem::path& path) {
  namespace fs = std::filesystem;
  expect_local(path, "a file that is written");
  std::error_code failure;
  if (fs::exists(path, failure) && !fs::is_regular_file(path, failure))
    throw Error(path.native() + ": not a regular file");
  // Renaming onto a link would replace the link, not the file that it points at.
  fs::path target = fs::weakly_canonical(fs::absolute(path), failure);
  if (!failure) fs::create_directories(target.parent_path(), failure);
  if (failure) throw Error(fmt::format("{}: {}", path.native(), failure.message()));
  return target;
}

/// A file with no name can be given one only through this folder.
constexpr const char* own_descriptors = "/proc/self/fd";

/// Without this, a power cut could undo a rename. Some file systems cannot sync a folder, and a folder need
/// not be readable.
void sync_folder(const std::filesystem::path& folder) {
  const Descriptor opened(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), folder);
  if (opened.get() >= 0 && fsync(opened.get()) != 0 && errno != EINVAL && errno != ENOTSUP)
    throw_file_error(folder.native());
}

}  // namespace

PendingFile::PendingFile(const std::filesystem::path& path, Sync sync)
    : target_(prepared_target(path)),
      temporary_(fmt::format("{}.{}.tmp", target_.native(), std::random_device()())),
      sync_(sync),
      file_(opened(path)) {
  if (struct stat old{}; stat(target_.c_str(), &old) == 0) fchmod(file_.get(), old.st_mode);
}

Descriptor PendingFile::opened(const std::string& name) {
  static const bool can_link = access(own_descriptors, X_OK) == 0;
  const int nameless =
      can_link ? open(target_.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666) : -1;
  if (nameless >= 0) return {nameless, name};
  is_named_ = true;
  return {temporary_, O_WRONLY | O_CREAT | O_EXCL, name};
}

PendingFile::~PendingFile() {
  if (is_named_) unlink(temporary_.c_str());
}

void PendingFile::write(std::string_view bytes) {
  if (unwritten_.size() + bytes.size() < 1U << 18U) {
    unwritten_ += bytes;
    return;
  }
  const off_t before = lseek(file_.get(), 0, SEEK_CUR);
  file_.write(std::exchange(unwritten_, {}));
  file_.write(bytes);
  // The disk starts on a long file now, so that the last sync has little to wait for.
  constexpr off_t step = 16 << 20;
  if (const off_t end = lseek(file_.get(), 0, SEEK_CUR) / step * step; sync_ == Sync::yes && end > before)
    sync_file_range(file_.get(), 0, end, SYNC_FILE_RANGE_WRITE);
}

void PendingFile::add_line(std::string_view line) {
  write(line);
  write("\n");
}

void PendingFile::flush() {
  file_.write(std::exchange(unwritten_, {}));
  if (sync_ == Sync::yes && fsync(file_.get()) != 0) throw_file_error(file_.name());
}

void PendingFile::commit() {
  flush();
  if (!is_named_) {
    // A link cannot replace a file, so it too goes by way of the temporary name.
    const std::string nameless = fmt::format("{}/{}", own_descriptors, file_.get());
    if (linkat(AT_FDCWD, nameless.c_str(), AT_FDCWD, temporary_.c_str(), AT_SYMLINK_FOLLOW) != 0)
      throw_file_error(file_.name());
    is_named_ = true;
  }
  if (rename(temporary_.c_str(), target_.c_str()) != 0) throw_file_error(file_.name());
  is_named_ = false;
  if (sync_ == Sync::yes) sync_folder(target_.parent_path());
}

void replace_file(const std::filesystem::path& path, std::string_view contents, Sync sync) {
  PendingFile file(path, sync);
  file.write(contents);
  file.commit();
}

}  // namespace millstream::detail
