#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <ctime>
#include <nlohmann/json.hpp>
#include <system_error>

#include "millstream/pipeline/detail/files.hpp"
#include "remote/aws.hpp"
#include "storage/waiting.hpp"

namespace millstream::remote {
namespace {

/// Neither the command nor its output is shown, since both may hold secrets.
[[noreturn]] void throw_process_fault(const std::string& what) {
  throw RunFault("the AWS profile's credential_process " + what);
}

/// A shell that runs a command, and is killed if it is left. It keeps the terminal, where it may ask for a
/// code.
class Shell {
 public:
  Shell(const std::string& command, const detail::Descriptor& output) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output.get(), STDOUT_FILENO);
    std::array<std::string, 3> words{"sh", "-c", command};
    const std::array<char*, 4> arguments{words[0].data(), words[1].data(), words[2].data(), nullptr};
    const int code = posix_spawn(&process_, "/bin/sh", &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (code != 0) throw_process_fault("cannot be started: " + std::generic_category().message(code));
  }
  Shell(const Shell&) = delete;
  Shell& operator=(const Shell&) = delete;
  ~Shell() {
    if (has_ended()) return;
    kill(process_, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(process_, nullptr, 0));
  }

  bool has_ended() {
    has_ended_ = has_ended_ || waitpid(process_, &status_, WNOHANG) != 0;
    return has_ended_;
  }
  bool has_failed() const { return status_ != 0; }

 private:
  pid_t process_ = 0;
  int status_ = 0;
  bool has_ended_ = false;
};

std::string output_of(const std::string& command, const std::stop_token& stop) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) detail::throw_file_error("credential_process");
  // The end of the output is not waited for, since a process that was forked meanwhile may hold the pipe.
  const detail::Descriptor ours(ends[0], {});
  const detail::Descriptor theirs(ends[1], {});
  Shell shell(command, theirs);

  std::string output;
  std::array<char, 4096> block{};
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(2);
  for (pollfd input{ours.get(), POLLIN, 0};; detail::keep_waiting(stop)) {
    const bool has_ended = shell.has_ended();
    if (poll(&input, 1, has_ended ? 0 : 5) > 0) {
      output.append(block.data(), std::max<ssize_t>(read(ours.get(), block.data(), block.size()), 0));
    } else if (has_ended) {
      break;
    }
    if (output.size() > 1U << 20U) throw_process_fault("printed over 1 MiB");
    if (std::chrono::steady_clock::now() > deadline) throw_process_fault("did not end within two minutes");
  }
  if (shell.has_failed()) throw_process_fault("failed");
  return output;
}

/// Such as 2030-01-31T12:00:00.5+01:00.
std::chrono::system_clock::time_point time_in(const std::string& text) {
  std::tm parts{};
  const char* rest = strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S", &parts);
  if (rest == nullptr) throw_process_fault("printed an Expiration that is not a time of ISO 8601");
  strptime(rest + std::strspn(rest, ".0123456789"), "%z", &parts);
  const long offset = parts.tm_gmtoff;
  // The clock's range ends in the year 2262.
  return std::chrono::system_clock::from_time_t(
      std::clamp<std::time_t>(timegm(&parts) - offset, 0, 1L << 33U));
}

}  // namespace

ExpiringCredentials credentials_from(const std::string& command, const std::stop_token& stop) try {
  const auto answer = nlohmann::json::parse(output_of(command, stop));
  const auto if_given = [&](const char* name) {
    return answer.contains(name) && !answer[name].is_null() ? answer[name].get<std::string>() : "";
  };
  ExpiringCredentials found{{answer.at("AccessKeyId").get<std::string>(),
                             answer.at("SecretAccessKey").get<std::string>(), if_given("SessionToken")}};
  if (const std::string expiry = if_given("Expiration"); !expiry.empty()) found.expiry = time_in(expiry);
  if (found.expiry < std::chrono::system_clock::now())
    throw_process_fault("printed credentials that have expired");
  return found;
} catch (const nlohmann::json::exception&) {
  throw_process_fault("did not print JSON with an AccessKeyId and a SecretAccessKey");
}

}  // namespace millstream::remote
