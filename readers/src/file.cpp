#include "millstream/readers/file.hpp"

#include <sys/stat.h>

#include <chrono>
#include <thread>
#include <utility>

#include "millstream/pipeline/detail/files.hpp"
#include "millstream/pipeline/random.hpp"

namespace millstream {

std::uint64_t state_of(const File& file) {
  using namespace std::chrono;
  struct stat status{};
  if (stat(file.path.c_str(), &status) != 0) return 0;
  const auto time_of = [](const timespec& time) { return seconds(time.tv_sec) + nanoseconds(time.tv_nsec); };

  // File times move in ticks of up to 10 ms. Once this one is over, any further change will show.
  constexpr milliseconds tick(11);
  if (abs(system_clock::now().time_since_epoch() - time_of(status.st_ctim)) < tick)
    std::this_thread::sleep_for(tick);

  const auto count = [&](const timespec& time) {
    return static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec;
  };
  return Random({status.st_ino, static_cast<std::uint64_t>(status.st_size), count(status.st_mtim),
                 count(status.st_ctim)})
      .bits();
}

FileBytes load_file(File file) {
  std::string contents = detail::read_file(file.path, std::size_t{1} << 30U);
  return {std::move(file.path), std::move(contents)};
}

}  // namespace millstream
