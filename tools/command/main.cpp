#include <fmt/core.h>
#include <tbb/global_control.h>

#include <cstdio>
#include <new>
#include <stdexcept>

#include "flags.hpp"
#include "launch.hpp"
#include "millstream/pipeline/detail/files.hpp"

namespace {

namespace ms = millstream;

int fail(const ms::command::Common& common, int status, const char* message, const char* hint = "") {
  // In one write, so that the messages of several ranks do not mingle.
  std::fprintf(stderr, "%s%s\n%s%s%s", common.speaker().c_str(), message, *hint != '\0' ? "hint: " : "", hint,
               *hint != '\0' ? "\n" : "");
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
  fmt::print("{}", common.json ? report.json() : report.text());
  if (std::fflush(stdout) != 0) ms::detail::throw_file_error("standard output");
  report.throw_if_failed();
}

}  // namespace

int main(int argc, char** argv) {
  ms::command::Invocation invocation;
  const ms::command::Common& common = invocation.common;
  try {
    auto parsed = ms::command::parse_flags(argc, argv);
    if (!parsed) return 0;
    invocation = std::move(*parsed);
    join_ranks(invocation, {argv, argv + argc});
    execute(invocation);
    return 0;
  } catch (const ms::Error& error) {
    const bool bad_image = error.stage() == "read_file" || error.stage() == "decode_image";
    if (bad_image && error.hint().empty() && common.on_error == "fail")
      return fail(common, 1, error.what(), "--on-error skip drops such samples and lists them");

    return fail(common, 1, error.what(), error.hint().c_str());
  } catch (const std::invalid_argument& error) {
    return fail(common, 2, error.what(), "add --help to see the commands and their flags");
  } catch (const std::bad_alloc&) {
    return fail(common, 1, "out of memory", "try a smaller --batch-size or --image-shape");
  } catch (const std::exception& error) {
    return fail(common, 1, error.what());
  }
}
