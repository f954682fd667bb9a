#include "millstream/readers/file.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include "millstream/pipeline/detail/descriptor_permit.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "millstream/pipeline/error.hpp"
#include "millstream/pipeline/random.hpp"
#include "millstream/readers/detail/lmdb.hpp"

namespace millstream {
namespace {

/// The length of the part of `path` that is an LMDB's file, or 0.
std::size_t lmdb_prefix(const std::string& path) {
  constexpr std::string_view mark = ".mdb/";
  constexpr std::string_view image_key = "/image-000000001";
  std::size_t length = path.size() - std::min(path.size(), image_key.size());
  if (path.find(mark) != std::string::npos) {  // Far faster than rfind, and every file comes here.
    length = path.rfind(mark) + mark.size() - 1;
  } else if (!std::string_view(path).substr(length).starts_with("/image-")) {
    return 0;
  }
  std::error_code ignored;
  return std::filesystem::is_regular_file(path.substr(0, length), ignored) ? length : 0;
}

std::string load_lmdb_value(const std::string& path, std::size_t prefix) {
  const auto database = detail::Lmdb::shared(path.substr(0, prefix));
  std::optional<std::string> value = database->get(std::string_view(path).substr(prefix + 1));
  if (!value) throw Error(path + ": the LMDB has no such key");
  return std::move(*value);
}

std::string load_plain_file(const std::string& path) {
  const detail::DescriptorPermit permit;
  return detail::read_file(path, std::size_t{1} << 30U);
}

}  // namespace

std::uint64_t state_of(const File& file) {
  using namespace std::chrono;
  struct stat status{};
  const std::size_t prefix = lmdb_prefix(file.path);
  if (stat(prefix > 0 ? file.path.substr(0, prefix).c_str() : file.path.c_str(), &status) != 0) return 0;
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
  const std::size_t prefix = lmdb_prefix(file.path);
  std::string contents = prefix > 0 ? load_lmdb_value(file.path, prefix) : load_plain_file(file.path);
  return {std::move(file.path), std::move(contents)};
}

}  // namespace millstream
