#include "remote/block_cache.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <thread>
#include <tuple>
#include <vector>

#include "remote/local_bytes.hpp"
#include "remote/per_process.hpp"

namespace millstream::remote {
namespace {

namespace fs = std::filesystem;
using detail::Descriptor;

// A block's file starts with a checksum for each page. They are written last, so a file needs no other mark
// of being whole, and no crash or power cut can make it give wrong bytes.
constexpr std::size_t page_size = 1U << 16U;
using Checksums = std::array<std::uint64_t, BlockCache::block_size / page_size>;
constexpr const char* block_extension = ".block";

template <class T>
std::span<char> bytes_in(T& value) {
  return {reinterpret_cast<char*>(&value), sizeof value};
}

std::uint64_t space_for(std::uint64_t bytes) { return (bytes + 4095) / 4096 * 4096; }

/// The kernel's own time stamps move in ticks of some milliseconds, in which several blocks may be used.
void mark_as_used(const Descriptor& file) {
  std::array<timespec, 2> times{};
  clock_gettime(CLOCK_REALTIME, times.data());
  times[1] = times[0];
  futimens(file.get(), times.data());
}

/// Where there is no flock, it holds nothing, and two processes may both fetch a block.
class FileLock {
 public:
  FileLock(const Descriptor& file, const std::stop_token& stop) : file_(file.get()) {
    while (flock(file_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      detail::keep_waiting(stop);
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
  }
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock() { flock(file_, LOCK_UN); }  // Closing would not do, if a forked process has the file too.

 private:
  int file_;
};

/// Spares the threads of one process from polling for the lock on the count of bytes.
struct Bookkeeping {
  std::timed_mutex mutex;
};

/// Only its owner may enter it, since the data may have needed credentials.
void make_private_folder(const fs::path& folder) {
  std::error_code failure;
  fs::create_directories(folder.parent_path(), failure);
  if (failure) throw_local_fault(folder.parent_path(), failure.value());
  if (mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) throw_local_fault(folder);
}

Descriptor created(const fs::path& path) {
  make_private_folder(path.parent_path());
  const int number = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (number < 0) throw_local_fault(path);
  return {number, path};
}

/// One read from a block's file.
struct BlockRead {
  /// Hands over what is wanted of the page at `start`.
  void deliver(std::size_t start) const {
    const std::size_t from = std::max(start, offset);
    const std::size_t to = std::min(start + page.size(), offset + into.size());
    if (from < to) page.copy(&into[from - offset], to - from, from - start);
  }

  std::uint64_t checksum(std::size_t start) const {
    return XXH3_64bits_withSeed(page.data(), page.size(), seed + start);
  }

  bool from_file(const Descriptor& file) {
    Checksums checksums{};
    if (!read_bytes(file, 0, bytes_in(checksums))) return false;
    for (std::size_t start = offset - offset % page_size; start < offset + into.size(); start += page_size) {
      page.resize(std::min(page_size, size - start));
      if (!read_bytes(file, sizeof checksums + start, page) ||
          checksum(start) != checksums[start / page_size])
        return false;
      deliver(start);
    }
    mark_as_used(file);
    return true;
  }

  void through_file(const Descriptor& file, const BlockCache::Supply& supply) {
    Checksums checksums{};
    for (std::size_t start = 0; start < size; start += page_size) {
      page.resize(std::min(page_size, size - start));
      supply(page);
      checksums[start / page_size] = checksum(start);
      write_bytes(file, sizeof checksums + start, page);
      deliver(start);
    }
    write_bytes(file, 0, bytes_in(checksums));
    mark_as_used(file);
  }

  std::uint64_t seed;
  std::size_t size;
  std::size_t offset;
  std::span<char> into;
  std::string page;
};

/// The space that a folder's blocks take, and those that were used longest ago.
struct BlockSurvey {
  /// A folder may hold millions.
  static constexpr std::size_t most_listed = 1U << 15U;

  BlockSurvey(const fs::path& folder, const std::stop_token& stop) {
    std::error_code failure;
    for (fs::directory_iterator entry(folder, failure), end; !failure && entry != end;
         entry.increment(failure)) {
      detail::keep_waiting(stop);
      struct stat file{};
      if (entry->path().extension() != block_extension || stat(entry->path().c_str(), &file) != 0) continue;
      used += space_for(file.st_size);
      oldest.emplace_back(file.st_mtim.tv_sec, file.st_mtim.tv_nsec, space_for(file.st_size),
                          entry->path().filename());
      std::ranges::push_heap(oldest);
      if (oldest.size() <= most_listed) continue;
      std::ranges::pop_heap(oldest);
      oldest.pop_back();
    }
    if (failure) throw_local_fault(folder, failure.value());
    std::ranges::sort_heap(oldest);
  }

  std::uint64_t used = 0;
  /// The time in seconds and nanoseconds, the space and the name of each, with the oldest first.
  std::vector<std::tuple<std::time_t, long, std::uint64_t, std::string>> oldest;
};

}  // namespace

BlockCache::BlockCache(const Settings& settings)
    : folder_(fs::path(settings.cache) / "millstream-blocks-1"), limit_(settings.cache_size) {
  if (detail::has_scheme(settings.cache)) throw RunFault("MILLSTREAM_REMOTE_CACHE must name a local folder");
}

void BlockCache::read(const Block& block, std::size_t offset, std::span<char> into,
                      const std::stop_token& stop) const {
  const XXH128_hash_t hash = XXH3_128bits(block.key.data(), block.key.size());
  const fs::path path = folder_ / fmt::format("{:016x}{:016x}{}", hash.high64, hash.low64, block_extension);
  BlockRead read{hash.low64, block.size, offset, into};
  if (const Descriptor kept(open(path.c_str(), O_RDONLY | O_CLOEXEC), path);
      kept.get() >= 0 && read.from_file(kept))
    return;

  const Descriptor file = created(path);
  const FileLock fetching(file, stop);
  if (read.from_file(file)) return;
  if (lseek(file.get(), 0, SEEK_END) == 0) {
    const auto in_this_process = lock_unless_stopped(of_this_process<Bookkeeping>().mutex, stop);
    const Descriptor count = created(folder_ / "used");
    const FileLock counting(count, stop);
    const std::uint64_t size = sizeof(Checksums) + block.size;
    std::uint64_t used = 0;
    if (!read_bytes(count, 0, bytes_in(used)) || used > limit_ - space_for(size))
      used = evict(space_for(size), stop);
    used += space_for(size);
    write_bytes(count, 0, bytes_in(used));
    // From now on it counts in full, also for whoever evicts.
    if (ftruncate(file.get(), static_cast<off_t>(size)) != 0) throw_local_fault(path);
  }
  read.through_file(file, block.fetch());
}

/// Frees up to a tenth of the limit besides, so that the folder is seldom listed. Returns the space that
/// stays in use. Whoever has a deleted block open can still finish with it.
std::uint64_t BlockCache::evict(std::uint64_t needed, const std::stop_token& stop) const {
  for (;;) {
    const BlockSurvey survey(folder_, stop);
    std::uint64_t used = survey.used;
    if (used + needed <= limit_) return used;
    for (const auto& [seconds, nanoseconds, space, name] : survey.oldest) {
      if (used + needed <= limit_ / 10 * 9) break;
      detail::keep_waiting(stop);
      if (unlink((folder_ / name).c_str()) != 0 && errno != ENOENT) throw_local_fault(folder_ / name);
      used -= space;
    }
    if (used + needed <= limit_) return used;
  }
}

}  // namespace millstream::remote
