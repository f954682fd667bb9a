#pragma once

#include <mutex>

// A forked child has only the thread that forked it, so a lock that another thread held stays held for ever.
namespace millstream::detail {

/// Whether this process stems from a fork that came after the library was loaded.
bool is_forked();

/// Lets forked children end by `exit`, in which a thread that has used oneTBB takes its locks once more. From
/// now on a thread leaves oneTBB before it forks, so it must not fork inside `tbb::task_arena::execute`.
void leave_onetbb_at_forks();

/// A mutex for what outlives a run, and so may be used by the runs of a forked child. A fork waits until no
/// thread holds one. So its holder must not fork, and must not wait for the network, a process or the GIL.
class ForkSafeMutex {
 public:
  void lock();
  void unlock();

 private:
  std::mutex mutex_;
};

}  // namespace millstream::detail
