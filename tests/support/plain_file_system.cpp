// With LD_PRELOAD, this makes every file system one that has no flock and no nameless files, as Lustre may
// be.

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <cstdarg>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" int flock(int /*file*/, int /*operation*/) noexcept {
  errno = ENOSYS;
  return -1;
}

extern "C" int open(const char* path, int flags, ...) {
  if ((flags & O_TMPFILE) == O_TMPFILE) {
    errno = EOPNOTSUPP;
    return -1;
  }
  std::va_list rest;
  va_start(rest, flags);
  const mode_t mode = (flags & O_CREAT) != 0 ? va_arg(rest, mode_t) : 0;  // NOLINT(clang-analyzer-valist.*)
  va_end(rest);
  return openat(AT_FDCWD, path, flags, mode);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
