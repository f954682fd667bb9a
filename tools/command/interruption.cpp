#include "interruption.hpp"

#include <atomic>
#include <csignal>
#include <ctime>

namespace millstream::command {
namespace {

std::atomic<std::time_t> first_asked = 0;

/// Tools such as `timeout` send one signal twice, so a second that comes at once is not impatience.
void on_interruption(int signal) {
  const std::time_t now = std::time(nullptr);
  std::time_t first = 0;
  if (first_asked.compare_exchange_strong(first, now) || now < first + 2) return;
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

void catch_interruptions() {
  struct sigaction action{};
  action.sa_handler = on_interruption;
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
  // So that a limit on file size is an error with a message, as a full disk is.
  std::signal(SIGXFSZ, SIG_IGN);
}

bool interrupted() { return first_asked != 0; }

}  // namespace millstream::command
