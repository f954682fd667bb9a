#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "millstream/pipeline/detail/files.hpp"

namespace millstream::detail {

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

void throw_file_error(std::string_view path) { throw_system_error(path, errno); }

}  // namespace millstream::detail
