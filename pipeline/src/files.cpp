#include "millstream/pipeline/detail/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "millstream/pipeline/error.hpp"

namespace millstream::detail {
namespace {

class Descriptor {
 public:
  /// `name` is what errors call the file.
  Descriptor(const char* path, int flags, std::string_view name)
      : number_(open(path, flags | O_CLOEXEC, 0666)) {
    if (number_ < 0) throw_file_error(name);
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(number_); }

  int get() const { return number_; }

 private:
  int number_;
};

}  // namespace

void throw_file_error(std::string_view path) {
  throw Error(fmt::format("{}: {}", path, std::generic_category().message(errno)));
}

std::string read_file(const std::string& path, std::size_t limit) {
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  const Descriptor file(path.c_str(), O_RDONLY | O_NONBLOCK, path);
  struct stat status{};
  if (fstat(file.get(), &status) != 0) throw_file_error(path);
  if (!S_ISREG(status.st_mode)) throw Error(path + ": not a regular file");
  const auto size = static_cast<std::size_t>(status.st_size);
  if (size > limit) throw Error(fmt::format("{}: the file is over the limit of {} MiB", path, limit >> 20U));

  std::string contents(size, '\0');
  for (std::size_t done = 0; done < contents.size();) {
    const ssize_t count = TEMP_FAILURE_RETRY(read(file.get(), &contents[done], size - done));
    if (count < 0) throw_file_error(path);
    if (count == 0) contents.resize(done);
    done += count;
  }
  return contents;
}

void replace_file(const std::filesystem::path& path, std::string_view contents, Sync sync) {
  namespace fs = std::filesystem;
  const std::string& name = path.native();
  std::error_code failure;
  if (fs::exists(path, failure) && !fs::is_regular_file(path, failure))
    throw Error(name + ": not a regular file");
  // Renaming onto a link would replace the link, not the file that it points at.
  const fs::path target = fs::weakly_canonical(fs::absolute(path), failure);
  if (!failure) fs::create_directories(target.parent_path(), failure);
  if (failure) throw Error(fmt::format("{}: {}", name, failure.message()));

  const std::string temporary = fmt::format("{}.{}.tmp", target.native(), gettid());
  try {
    const Descriptor file(temporary.c_str(), O_WRONLY | O_CREAT | O_TRUNC, name);
    struct stat old{};
    if (stat(target.c_str(), &old) == 0) fchmod(file.get(), old.st_mode);
    while (!contents.empty()) {
      const ssize_t count = TEMP_FAILURE_RETRY(write(file.get(), contents.data(), contents.size()));
      if (count < 0) throw_file_error(name);
      contents.remove_prefix(count);
    }
    if (sync == Sync::yes && fsync(file.get()) != 0) throw_file_error(name);
    if (rename(temporary.c_str(), target.c_str()) != 0) throw_file_error(name);
  } catch (...) {
    unlink(temporary.c_str());
    throw;
  }
}

}  // namespace millstream::detail
