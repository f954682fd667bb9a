#include <fcntl.h>
#include <fmt/format.h>
#include <tbb/global_control.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <new>
#include <stdexcept>

#include "flags/flags.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "training/launch.hpp"

namespace {

namespace ms = millstream;

/// A file that was opened later would otherwise take a closed stream's number, and get what is printed.
void occupy_closed_streams() {
  int number = 0;
  do {
    number = open("/dev/null", O_RDONLY);
  } while (number >= 0 && number <= STDERR_FILENO);
  close(number);
}

int fail(const ms::command::Common& common, int status, const std::string& speaker, const char* message,
         const std::string& hint = "") {
  std::string text = speaker + ms::detail::one_line(message) + '\n';
  if (!hint.empty()) text += "hint: " + ms::detail::one_line(hint) + '\n';
  std::fputs(text.c_str(), stderr);  // In one write, so that the messages of several ranks do not mingle.
  if (common.ranks.count() > 1) common.ranks.abort(status);
  return status;
}

void execute(const ms::command::Invocation& invocation) {
  const ms::command::Common& common = invocation.common;
  // The libraries leave this setting to the program. It also binds OpenCV, and allows more threads than
  // cores.
  const tbb::global_control threads(tbb::global_control::max_allowed_parallelism,
                                    common.threads > 0 ? common.threads : common.ranks.cores());
  const auto report = std::visit([&](const auto& flags) { return run(flags, common); }, invocation.command);
  if (!common.leads()) return;
  const std::string text = common.json ? report.json() : report.text();
  const bool printed = std::fputs(text.c_str(), stdout) != EOF && std::fflush(stdout) == 0;
  report.throw_if_failed();
  if (!printed) ms::detail::throw_file_error("standard output");
}

}  // namespace

int main(int argc, char** argv) {
  occupy_closed_streams();
  std::signal(SIGXFSZ,
              SIG_IGN);  // So that a limit on file size is an error with a message, as a full disk is.
  ms::command::Invocation invocation;
  const ms::command::Common& common = invocation.common;
  try {
    if (!ms::command::parse_flags(argc, argv, invocation)) return 0;
    refuse_trainer_count_on_gpus(invocation, {argv, argv + argc});
    execute(invocation);
    return 0;
  } catch (const ms::RankFailure& error) {
    return fail(common, 1, fmt::format("rank {}: ", error.rank()), error.what(), common.hint_for(error));
  } catch (const ms::Error& error) {
    return fail(common, 1, common.speaker(), error.what(), common.hint_for(error));
  } catch (const std::invalid_argument& error) {
    return fail(common, 2, common.speaker(), error.what(), "add --help to see the commands and their flags");
  } catch (const std::bad_alloc&) {
    return fail(common, 1, common.speaker(), "out of memory", "try a smaller --batch-size or --image-shape");
  } catch (const std::exception& error) {
    return fail(common, 1, common.speaker(), error.what());
  }
}
