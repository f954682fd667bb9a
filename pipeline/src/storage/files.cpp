#include "millstream/pipeline/detail/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "millstream/pipeline/detail/fields.hpp"
#include "millstream/pipeline/error.hpp"

namespace millstream::detail {
namespace {

std::uint64_t state_in(const struct stat& file) {
  if (!S_ISREG(file.st_mode)) return 0;
  return key_of(std::tuple(file.st_ino, file.st_size, file.st_mtim.tv_sec, file.st_mtim.tv_nsec), 0).low;
}

}  // namespace

Descriptor::Descriptor(const std::string& path, int flags, std::string name)
    : name_(std::move(name)), number_(open(path.c_str(), flags | O_CLOEXEC, 0666)) {
  if (number_ < 0) throw_file_error(name_.empty() ? path : name_);
  if (name_.empty()) name_ = path;
}

Descriptor::~Descriptor() { close(number_); }

void Descriptor::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(number_, bytes.data(), bytes.size()));
    if (count < 0) throw_file_error(name_);
    bytes.remove_prefix(count);
  }
}

std::uint64_t Descriptor::state() const {
  struct stat status{};
  if (fstat(number_, &status) != 0) throw_file_error(name_);
  return state_in(status);
}

std::uint64_t file_state(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 ? state_in(status) : 0;
}

void throw_file_error(std::string_view path) { throw_system_error(path, errno); }

std::string read_file(const std::string& path, std::size_t limit) {
  if (path.find('\0') != std::string::npos) throw Error("the path holds a NUL byte");
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  const Descriptor file(path, O_RDONLY | O_NONBLOCK);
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

}  // namespace millstream::detail
