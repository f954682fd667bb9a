#include "millstream/pipeline/detail/folder_lock.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <random>

#include "millstream/pipeline/error.hpp"

namespace millstream::detail {
namespace {

constexpr const char* lock_name = ".millstream.lock";

std::filesystem::path made_folder(const std::filesystem::path& folder) {
  expect_local(folder, "a folder that is written");
  std::error_code failure;
  std::filesystem::create_directories(folder, failure);
  if (failure) throw Error({folder.native()}, {}, failure.message());
  return folder;
}

std::string random_token() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

}  // namespace

FolderLock::FolderLock(const std::filesystem::path& folder)
    : folder_(made_folder(folder)), file_(folder / lock_name, O_WRONLY | O_CREAT | O_NOFOLLOW, folder) {
  if (flock(file_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) throw_taken();
}

FolderLock::~FolderLock() {
  if (is_held()) unlink((folder_ / lock_name).c_str());
}

void FolderLock::claim() {
  if (token_.empty()) {
    token_ = random_token();
    file_.write(token_);
    fsync(file_.get());  // So that other machines see it.
  }
  if (!is_held()) throw_taken();
}

bool FolderLock::is_held() const {
  std::string token;
  std::ifstream(folder_ / lock_name) >> token;
  return token == token_;
}

void FolderLock::throw_taken() const {
  throw Error({folder_.native()}, {}, "another process is writing into this folder",
              "choose another, or stop that one");
}

}  // namespace millstream::detail
