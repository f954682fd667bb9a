#include "records/child.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <thread>

#include "millstream/pipeline/error.hpp"

namespace millstream::detail {

Child::Child(std::vector<std::string> command) : program_(command.front()) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_file_error(program_);
  const Descriptor its_end(ends[1], program_);
  output_ = std::make_unique<Descriptor>(ends[0], program_);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, its_end.get(), STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  // It must not inherit signals that our program blocks or ignores: SIGPIPE is what ends it if we are killed.
  sigset_t all;
  sigset_t none;
  sigfillset(&all);
  sigemptyset(&none);
  posix_spawnattr_t settings;
  posix_spawnattr_init(&settings);
  posix_spawnattr_setsigdefault(&settings, &all);
  posix_spawnattr_setsigmask(&settings, &none);
  posix_spawnattr_setflags(&settings, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
  const int failure = posix_spawnp(&id_, arguments.front(), &files, &settings, arguments.data(), environ);
  posix_spawnattr_destroy(&settings);
  posix_spawn_file_actions_destroy(&files);
  errno = failure;
  if (failure != 0) throw_file_error(program_);
}

Child::~Child() {
  // It has not been reaped yet, so its id cannot have passed to another process.
  kill(-id_, SIGKILL);
  kill(id_, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(id_, nullptr, 0));
}

void Child::expect_success(const std::stop_token& stop) const {
  siginfo_t exit{};
  for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
    if (waitid(P_PID, id_, &exit, WEXITED | WNOHANG | WNOWAIT) != 0) throw_file_error(program_);
    if (exit.si_pid == 0) continue;
    if (exit.si_code == CLD_EXITED && exit.si_status == 0) return;
    throw Error({program_}, {},
                fmt::format("the program {} {}",
                            exit.si_code == CLD_EXITED ? "failed with status" : "was killed by signal",
                            exit.si_status));
  }
}

}  // namespace millstream::detail
