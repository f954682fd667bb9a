#include "millstream/pipeline/detail/descriptor_permit.hpp"

#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <filesystem>

namespace millstream::detail {
namespace {

/// GCC 12's std::counting_semaphore can miss a wake-up.
struct Permits {
  Permits() {
    std::error_code ignored;
    const auto open = std::ranges::distance(std::filesystem::directory_iterator("/proc/self/fd", ignored));
    all = std::clamp<long>((sysconf(_SC_OPEN_MAX) - open) / 2, 1, SEM_VALUE_MAX);
    refill();
    // In a forked child, the threads that hold permits are gone.
    pthread_atfork(nullptr, nullptr, refill);
  }

  static void refill() { sem_init(&left, 0, all); }

  static inline unsigned all = 0;
  static inline sem_t left{};
};

sem_t* permits_left() {
  static const Permits counted;
  return &Permits::left;
}

}  // namespace

DescriptorPermit::DescriptorPermit() { TEMP_FAILURE_RETRY(sem_wait(permits_left())); }
DescriptorPermit::~DescriptorPermit() { sem_post(permits_left()); }

}  // namespace millstream::detail
