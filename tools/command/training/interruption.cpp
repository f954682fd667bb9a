#include "interruption.hpp"

#include <atomic>
#include <csignal>
#include <ctime>

#include "millstream/pipeline/error.hpp"

namespace millstream::command {
namespace {

std::atomic<std::time_t> first_asked = 0;
std::atomic<bool> is_interrupted = false;

/// Tools such as `timeout` send one signal twice, so a second that comes at once is not impatience.
void on_interruption(int signal) {
  is_interrupted = true;
  if (signal != SIGINT && signal != SIGTERM) return;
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
  for (const int signal : {SIGINT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU}) sigaction(signal, &action, nullptr);
  struct sigaction before{};
  sigaction(SIGHUP, nullptr, &before);
  if (before.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);  // Under nohup, the work goes on.
}

bool interrupted() { return is_interrupted; }

void expect_no_interruption() {
  if (interrupted()) throw Error("interrupted");
}

}  // namespace millstream::command
