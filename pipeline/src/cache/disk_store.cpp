#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <cstring>
#include <filesystem>
#include <utility>

#include "cache/store.hpp"
#include "millstream/pipeline/detail/descriptor_permit.hpp"
#include "millstream/pipeline/detail/files.hpp"

namespace millstream::detail {
namespace {

/// One file per sample: its packed bytes, then a checksum of those and of the key's state. A file that is
/// torn, damaged or stale fails that one check and is written again. So there is no index, lock or temporary
/// file for a crash or a second process to upset.
class DiskStore final : public Store {
 public:
  explicit DiskStore(std::string folder) : folder_(std::move(folder)) {}

  void open() override {
    Store::open();
    expect_local(folder_, "a cache's folder");
    std::error_code failure;
    std::filesystem::create_directories(folder_, failure);
    if (failure && failure != std::errc::no_space_on_device)
      throw Error({folder_}, "cache", failure.message());
  }

  Cached find(const Key& key, const Context& /*context*/) override {
    const std::string path = path_of(key);
    if (access(path.c_str(), R_OK) != 0) return {};
    try {
      const DescriptorPermit permit;
      const auto file =
          std::make_shared<const std::string>(read_file(path, largest_sample + sizeof(Checksum)));
      if (file->size() < sizeof(Checksum)) return {};
      Cached sample{{file, file->data()}, file->size() - sizeof(Checksum)};
      const Checksum expected = checksum(key, sample);
      return std::memcmp(&expected, file->data() + sample.bytes, sizeof expected) == 0 ? sample : Cached();
    } catch (const Error&) {
      return {};
    }
  }

  void keep(const Key& key, const Cached& sample, const Context& context) override {
    if (sample.bytes > largest_sample) return;
    const std::string path = path_of(key);
    try {
      const DescriptorPermit permit;
      mkdir(path.substr(0, path.rfind('/')).c_str(), 0777);  // If it fails, so does the next line.
      const Descriptor file(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_NONBLOCK);
      const Checksum sum = checksum(key, sample);
      file.write({static_cast<const char*>(sample.data.get()), sample.bytes});
      file.write({reinterpret_cast<const char*>(&sum), sizeof sum});
    } catch (const Error& error) {
      unlink(path.c_str());
      give_up(error.what(), context);
    }
  }

 private:
  using Checksum = XXH64_hash_t;
  static constexpr std::size_t largest_sample = std::size_t{1} << 30U;

  static Checksum checksum(const Key& key, const Cached& sample) {
    return XXH3_64bits_withSeed(sample.data.get(), sample.bytes, derived(key.low, key.state));
  }

  std::string path_of(const Key& key) const {
    return fmt::format("{}/{:02x}/{:016x}{:016x}", folder_, key.high >> 56U, key.high, key.low);
  }

  std::string folder_;
};

}  // namespace

std::shared_ptr<Store> make_disk_store(std::string folder) {
  return std::make_shared<DiskStore>(std::move(folder));
}

}  // namespace millstream::detail
