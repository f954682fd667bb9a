#include "millstream/command/program.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <tbb/global_control.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <new>
#include <stdexcept>

#include "flags/command_line.hpp"
#include "flags/misuse.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "millstream/pipeline/detail/urls.hpp"
#include "verbs.hpp"

namespace millstream::command {
namespace {

/// A file that was opened later would otherwise take a closed stream's number, and get what is printed.
void occupy_closed_streams() {
  int number = 0;
  do {
    number = open("/dev/null", O_RDONLY);
  } while (number >= 0 && number <= STDERR_FILENO);
  close(number);
}

void complain(const std::string& speaker, const char* message, const std::string& hint) {
  std::string text = speaker + detail::one_line(detail::without_secrets(message)) + '\n';
  if (!hint.empty()) text += "hint: " + detail::one_line(hint) + '\n';
  std::fputs(text.c_str(), stderr);  // In one write, so that the messages of several ranks do not mingle.
}

int end_with(const Common& common, int status, const std::string& speaker, const char* message,
             const std::string& hint = "") {
  complain(speaker, message, hint);
  if (common.ranks.count() > 1) common.ranks.abort(status);
  return status;
}

int execute(const Action& action, const Common& common) {
  // The libraries leave this setting to the program. It also binds OpenCV, and allows more threads than
  // cores.
  const tbb::global_control threads(tbb::global_control::max_allowed_parallelism,
                                    common.threads > 0 ? common.threads : common.ranks.cores());
  const Report report = action(common);
  if (!common.leads()) return 0;
  const std::string text = common.json ? report.json() : report.text();
  const bool printed = std::fputs(text.c_str(), stdout) != EOF && std::fflush(stdout) == 0;
  try {
    report.throw_if_failed();
  } catch (const Error& error) {
    // All ranks have finished, and an abort would bury the message under MPI's own.
    complain(common.speaker(), error.what(), common.hint_for(error));
    return 1;
  }
  if (!printed) detail::throw_file_error("standard output");
  return 0;
}

}  // namespace

int run_program(int argc, const char* const* argv, const std::vector<Model>& models) {
  occupy_closed_streams();
  // So that a limit on file size is an error with a message, as a full disk is.
  std::signal(SIGXFSZ, SIG_IGN);
  Common common;
  try {
    const std::vector<Verb> verbs = all_verbs(models, {argv, argv + argc});
    CommandLine line(verbs, common);
    const Action action = line.parse(argc, argv);
    return action ? execute(action, common) : 0;
  } catch (const RankFailure& error) {
    return end_with(common, 1, fmt::format("rank {}: ", error.rank()), error.what(), common.hint_for(error));
  } catch (const Error& error) {
    return end_with(common, 1, common.speaker(), error.what(), common.hint_for(error));
  } catch (const Misuse& error) {
    return end_with(common, 2, common.speaker(), error.what(), error.hint());
  } catch (const std::invalid_argument& error) {
    return end_with(common, 2, common.speaker(), error.what(),
                    "add --help to see the commands and their flags");
  } catch (const std::bad_alloc&) {
    return end_with(common, 1, common.speaker(), "out of memory",
                    "try a smaller --batch-size or --image-shape");
  } catch (const std::exception& error) {
    return end_with(common, 1, common.speaker(), error.what());
  }
}

}  // namespace millstream::command
