#include "device.hpp"

#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <deque>
#include <fstream>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

struct CUstream_st {
  bool is_late = false;
  std::deque<std::function<void()>> waiting;
  std::size_t done = 0;
};

namespace stand_in {
namespace {

std::string setting(const char* name) {
  const char* text = secure_getenv(name);
  return text != nullptr ? text : "";
}

bool is_late(const char* streams) {
  return setting("STAND_IN_LATE") == streams || setting("STAND_IN_LATE") == "all";
}

bool only_counts() { return !setting("STAND_IN_COUNTS").empty(); }

/// Addresses that are never used twice, so that a stale pointer finds NaN.
class Arena {
 public:
  void* allocate(std::size_t bytes) {
    if (bytes > capacity - used_) return nullptr;
    std::byte* memory = start_ + used_;
    used_ += (bytes + 255) / 256 * 256;
    sizes_[memory] = bytes;
    return memory;
  }

  void poison(void* memory) { std::memset(memory, 0xFF, sizes_.at(memory)); }
  void allow(int access) const { mprotect(start_, (used_ / huge_page + 1) * huge_page, access); }

 private:
  static constexpr std::size_t capacity = std::size_t{8} << 30U;
  static constexpr std::size_t huge_page = std::size_t{2} << 20U;

  /// In huge pages, since `allow` takes time for each page.
  static std::byte* reserve() {
    std::size_t room = capacity + 2 * huge_page;
    void* start = mmap(nullptr, room, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    std::align(huge_page, capacity, start, room);
    madvise(start, capacity, MADV_HUGEPAGE);
    return static_cast<std::byte*>(start);
  }

  std::byte* start_ = reserve();
  std::size_t used_ = 0;
  std::map<void*, std::size_t> sizes_;
};

struct Device {
  std::recursive_mutex mutex;
  std::list<CUstream_st> streams{{.is_late = is_late("default")}};
  Arena memory;
  Arena pinned;
  int openings = 0;
  std::size_t launches = 0;
  std::size_t blocking = 0;
  CUstream working = nullptr;  // The stream whose work is being done.
};

/// The one device, which this holds until it goes. The device itself lasts until the program has ended.
class Held {
 public:
  Device* operator->() const { return device_; }

 private:
  static Device* instance() {
    static auto* const device = new Device;
    return device;
  }

  Device* device_ = instance();
  std::scoped_lock<std::recursive_mutex> lock_{device_->mutex};
};

void with_device_memory(const std::function<void()>& work) {
  const Held device;
  // Closing it after every launch would take far longer than the launches.
  const bool is_guarded = device->streams.front().is_late;
  if (device->openings++ == 0) device->memory.allow(PROT_READ | PROT_WRITE);
  work();
  if (--device->openings == 0 && is_guarded) device->memory.allow(PROT_NONE);
}

CUstream or_default(CUstream stream) { return stream != nullptr ? stream : &Held()->streams.front(); }

[[gnu::destructor]] void write_counts() {
  if (const std::string path = setting("STAND_IN_COUNTS"); !path.empty() && Held()->launches > 0)
    std::ofstream(path) << R"({"launches": )" << Held()->launches << R"(, "blocking": )" << Held()->blocking
                        << "}\n";
}

void work_until(Mark mark) {
  const Held device;
  if (is_reached(mark)) return;
  with_device_memory([&] {
    CUstream waiting = std::exchange(device->working, mark.stream);
    for (CUstream_st& stream = *mark.stream; stream.done < mark.work; ++stream.done) {
      stream.waiting.front()();
      stream.waiting.pop_front();
    }
    device->working = waiting;
  });
}

}  // namespace

bool has_flaw(std::string_view flaw) { return setting("STAND_IN_FLAW") == flaw; }

CUstream new_stream() { return &Held()->streams.emplace_back(CUstream_st{.is_late = is_late("others")}); }

void queue(CUstream stream, std::function<void()> work) {
  const Held device;
  or_default(stream)->waiting.push_back(std::move(work));
  if (!or_default(stream)->is_late) work_until(mark(stream));
}

bool launch(std::function<void()> work) {
  ++Held()->launches;
  queue(nullptr, std::move(work));
  return is_current();
}

bool launch_product(std::function<void()> work) {
  if (only_counts()) work = [] {};
  return launch(std::move(work));
}

Mark mark(CUstream stream) {
  const Held device;
  return {or_default(stream), or_default(stream)->done + or_default(stream)->waiting.size()};
}

bool is_reached(Mark mark) {
  const Held device;
  return or_default(mark.stream)->done >= mark.work;
}

void reach(Mark mark) {
  const Held device;
  if (!has_flaw(device->working == or_default(nullptr) ? "default_for_stream" : "other_for_stream"))
    work_until(mark);
}

void wait_for(Mark awaited) {
  const Held device;
  const Mark end = mark(nullptr);
  if (has_flaw(awaited.stream == end.stream ? "host_for_default" : "host_for_other")) return;
  if (awaited.stream == end.stream && awaited.work == end.work) ++device->blocking;
  work_until(awaited);
}

void drain() {
  const Held device;
  ++device->blocking;
  work_until(mark(nullptr));
}

void wait_for_all() {
  const Held device;
  if (has_flaw("host_for_all")) return;
  for (CUstream_st& stream : device->streams) work_until(mark(&stream));
}

void* allocate(std::size_t bytes, bool on_device) {
  const Held device;
  const std::string limit = setting("STAND_IN_BYTES");
  if (on_device && !limit.empty() && bytes > std::stoull(limit)) return nullptr;
  void* memory = (on_device ? device->memory : device->pinned).allocate(bytes);
  device->pinned.allow(PROT_READ | PROT_WRITE);
  if (memory != nullptr && !only_counts()) release(memory, on_device);
  return memory;
}

void release(void* memory, bool on_device) {
  with_device_memory([&] { (on_device ? Held()->memory : Held()->pinned).poison(memory); });
}

}  // namespace stand_in
