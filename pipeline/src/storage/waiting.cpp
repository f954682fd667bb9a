#include "storage/waiting.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <future>

#include "millstream/pipeline/detail/files.hpp"
#include "millstream/pipeline/detail/urls.hpp"
#include "storage/run_scope.hpp"

namespace millstream::detail {
namespace {

std::atomic<void (*)()> attendant = nullptr;

}  // namespace

void attend_while_waiting(void (*attend)()) { attendant = attend; }

void keep_waiting(const std::stop_token& stop) {
  if (stop.stop_requested()) throw RunFault("reading was stopped");
  thread_local std::chrono::steady_clock::time_point due;
  const auto now = std::chrono::steady_clock::now();
  if (now < due) return;
  due = now + wait_step;
  if (const auto attend = attendant.load()) attend();
}

void at_once(std::size_t count, std::size_t threads, const std::stop_token& stop,
             const std::function<void(std::size_t, const std::stop_token&)>& work) {
  if (count == 1) return work(0, stop);
  // libstdc++ 12 passes the unfinished object as a tag, which GCC takes for a read of it under the
  // sanitizers.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
  std::stop_source ended;
#pragma GCC diagnostic pop
  const std::stop_callback with_the_caller(stop, [&ended] { ended.request_stop(); });
  std::atomic<std::size_t> next = 0;
  std::exception_ptr failure;
  const auto fail = [&] {
    if (ended.request_stop()) failure = std::current_exception();
  };
  const auto serve = [&, memory = RunScope::memory()] {
    const RunScope scope(ended.get_token(), memory);
    try {
      for (std::size_t i = 0; !ended.stop_requested() && (i = next++) < count;) work(i, RunScope::stop());
    } catch (...) {
      fail();
    }
  };

  std::vector<std::future<void>> workers;
  try {
    while (workers.size() < std::min(count, threads))
      workers.push_back(std::async(std::launch::async, serve));
    for (const std::future<void>& worker : workers) {
      while (worker.wait_for(wait_step) != std::future_status::ready) keep_waiting(stop);
    }
  } catch (...) {
    fail();
  }
  workers.clear();  // Waits for their threads.
  if (failure) std::rethrow_exception(failure);
  keep_waiting(stop);
}

void at_once(std::size_t count, const std::function<void(std::size_t)>& work) {
  at_once(count, 32, RunScope::stop(), [&work](std::size_t i, const std::stop_token&) { work(i); });
}

std::vector<FileStatus> stat_files(const std::vector<std::string>& paths) {
  std::vector<FileStatus> statuses(paths.size());
  if (std::ranges::any_of(paths, is_remote)) {
    at_once(paths.size(), [&](std::size_t i) { statuses[i] = stat_file(paths[i]); });
  } else {
    std::ranges::transform(paths, statuses.begin(), stat_file);
  }
  return statuses;
}

}  // namespace millstream::detail
