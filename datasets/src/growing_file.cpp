#include "millstream/datasets/detail/growing_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <utility>

#include "millstream/pipeline/error.hpp"

namespace millstream::detail {
namespace {

std::filesystem::path prepared_target(const std::string& path) {
  std::error_code failure;
  if (std::filesystem::exists(path, failure) && !std::filesystem::is_regular_file(path, failure))
    throw Error({path}, {}, "not a regular file");
  // Renaming onto a link would replace the link, not the file that it points at.
  std::filesystem::path target = std::filesystem::weakly_canonical(std::filesystem::absolute(path), failure);
  if (!failure) std::filesystem::create_directories(target.parent_path(), failure);
  if (failure) throw Error({path}, {}, failure.message());
  return target;
}

}  // namespace

GrowingFile::GrowingFile(const std::string& path)
    : target_(prepared_target(path)),
      temporary_(target_.native() + '.' + std::to_string(gettid()) + ".tmp"),
      file_(temporary_, O_WRONLY | O_CREAT | O_TRUNC, path) {}

GrowingFile::~GrowingFile() { unlink(temporary_.c_str()); }

void GrowingFile::add_line(std::string_view line) {
  if (pending_.append(line).append("\n").size() >= 1U << 18U) file_.write(std::exchange(pending_, {}));
}

void GrowingFile::finish() {
  file_.write(std::exchange(pending_, {}));
  if (fsync(file_.get()) != 0) throw_file_error(file_.name());
}

void GrowingFile::finish_and_rename() {
  finish();
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) throw_file_error(file_.name());
}

}  // namespace millstream::detail
