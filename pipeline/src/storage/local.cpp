#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <utility>

#include "millstream/pipeline/random.hpp"
#include "storage/schemes.hpp"

namespace millstream::detail {
namespace {

std::uint64_t nanoseconds_in(const timespec& time) {
  return static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec;
}

FileStatus status_from(const struct stat& file) {
  if (!S_ISREG(file.st_mode)) return {S_ISDIR(file.st_mode) ? FileKind::folder : FileKind::pipe};
  const auto size = static_cast<std::uint64_t>(file.st_size);
  // The time of the last write can be set back, but not that of the last change.
  const std::uint64_t changed = nanoseconds_in(file.st_ctim);
  const std::uint64_t hash = Random({file.st_ino, size, nanoseconds_in(file.st_mtim), changed}).bits();

  // File times move in ticks of up to 10 ms. Once this one is over, any further change will show.
  constexpr std::chrono::milliseconds tick(11);
  const auto age = std::chrono::system_clock::now().time_since_epoch() - std::chrono::nanoseconds(changed);
  return {FileKind::file, size, fmt::format("{:x}", hash), abs(age) < tick ? tick : tick * 0};
}

struct stat stat_of(const Descriptor& file) {
  struct stat status{};
  if (fstat(file.get(), &status) != 0) throw_file_error(file.name());
  return status;
}

class LocalFile final : public OpenFile {
 public:
  LocalFile(std::unique_ptr<Descriptor> file, const struct stat& opened)
      : OpenFile(status_from(opened)), file_(std::move(file)), written_(last_write(opened)) {}

  std::size_t read(std::uint64_t offset, std::span<char> into,
                   const std::stop_token& /*stop*/) const override {
    // Finding the end would take one more read. But the files in /proc all claim to be empty.
    const std::uint64_t size = status().size;
    if (size > 0) into = into.first(std::min(into.size(), size - std::min(size, offset)));
    std::size_t done = 0;
    while (done < into.size()) {
      const ssize_t count = TEMP_FAILURE_RETRY(
          pread(file_->get(), &into[done], into.size() - done, static_cast<off_t>(offset + done)));
      if (count < 0) throw_file_error(file_->name());
      if (count == 0) break;
      done += count;
    }
    // A small file is read whole just after it was opened, and is spared this system call.
    const bool whole = offset == 0 && done == size;
    if (!whole && last_write(stat_of(*file_)) != written_) throw_changed(file_->name());
    return done;
  }

 private:
  using Write = std::pair<off_t, std::uint64_t>;
  /// Less than the version, which also changes when an open file is linked, replaced or deleted.
  static Write last_write(const struct stat& file) { return {file.st_size, nanoseconds_in(file.st_mtim)}; }

  std::unique_ptr<Descriptor> file_;
  Write written_;
};

class LocalPipe final : public OpenFile {
 public:
  LocalPipe(std::unique_ptr<Descriptor> file, const struct stat& opened)
      : OpenFile(status_from(opened)), file_(std::move(file)) {}

  std::size_t read(std::uint64_t /*offset*/, std::span<char> into,
                   const std::stop_token& stop) const override {
    for (pollfd input{file_->get(), POLLIN, 0};;) {
      throw_if_stopped(stop, file_->name());
      if (poll(&input, 1, 20) <= 0) continue;
      const ssize_t count = ::read(file_->get(), into.data(), into.size());
      if (count >= 0) return count;
      if (errno != EAGAIN && errno != EINTR) throw_file_error(file_->name());
    }
  }

 private:
  std::unique_ptr<Descriptor> file_;
};

/// The second is for a path that goes on past a file.
bool means_absent(int code) { return code == ENOENT || code == ENOTDIR; }

bool holds_nul(const std::string& path) { return path.find('\0') != std::string::npos; }

class LocalStorage final : public Storage {
 public:
  /// A path that cannot be reached counts as absent. Opening it says why.
  FileStatus stat(const std::string& path, const std::stop_token& /*stop*/) override {
    struct stat status{};
    return !holds_nul(path) && ::stat(path.c_str(), &status) == 0 ? status_from(status) : FileStatus();
  }

  FileStatus read(const std::string& path, std::uint64_t offset, std::span<char> into,
                  const std::stop_token& stop) override {
    const std::unique_ptr<OpenFile> file = open(path, stop);
    if (!file) return {};
    file->read(offset, into, stop);
    return file->status();
  }

  FolderPage list(const std::string& folder, const std::string& /*from*/,
                  const std::stop_token& /*stop*/) override {
    struct stat status{};
    if (::stat(folder.c_str(), &status) != 0) {
      if (means_absent(errno)) return {};
      throw_file_error(folder);
    }
    FolderPage page{.identity = fmt::format("{}:{}", status.st_dev, status.st_ino)};
    std::error_code failure;
    for (std::filesystem::directory_iterator entry(folder, failure), end; !failure && entry != end;
         entry.increment(failure)) {
      std::string& name = page.names.emplace_back(entry->path().filename());
      std::error_code ignored;  // A broken link is listed, and fails when it is read.
      if (entry->is_directory(ignored)) name += '/';
    }
    if (failure) throw_system_error(folder, failure.value());
    return page;
  }

  std::unique_ptr<OpenFile> open(const std::string& path, const std::stop_token& /*stop*/) override {
    if (holds_nul(path)) throw Error("the path holds a NUL byte");
    // Without O_NONBLOCK, opening a named pipe would wait for a writer.
    const int number = ::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (number >= 0) return open_descriptor(std::make_unique<Descriptor>(number, path));
    if (!means_absent(errno)) throw_file_error(path);
    return nullptr;
  }
};

}  // namespace

Storage& local_storage() {
  static auto* const storage = new LocalStorage;  // A run may still be reading while the program exits.
  return *storage;
}

std::unique_ptr<OpenFile> open_descriptor(std::unique_ptr<Descriptor> file) {
  const struct stat status = stat_of(*file);
  if (S_ISREG(status.st_mode)) return std::make_unique<LocalFile>(std::move(file), status);
  return std::make_unique<LocalPipe>(std::move(file), status);
}

}  // namespace millstream::detail
