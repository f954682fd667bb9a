#include "millstream/command/common.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "device_choice.hpp"
#include "millstream/command/log.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "millstream/pipeline/quarantine.hpp"

namespace millstream::command {

bool Common::could_skip(const Error& error) const {
  return on_error == "fail" && (error.stage() == "read_file" || error.stage() == "decode_image");
}

std::string Common::hint_for(const Error& error) const {
  return error.hint().empty() && could_skip(error) ? "--on-error skip drops such samples and lists them"
                                                   : error.hint();
}

std::string Common::speaker() const {
  return ranks.count() > 1 ? fmt::format("rank {}: ", ranks.rank()) : "";
}

std::string Common::own_file(const std::string& path) const {
  return leads() ? path : fmt::format("{}.{}", path, ranks.rank());
}

OpenOptions Common::open() const {
  OpenOptions options{.seed = seed, .threads = threads, .memory = memory, .max_skipped = max_skipped};
  if (on_error == "skip") options.on_error = OnError::skip;
  detail::require(quarantine.empty() || on_error == "skip", "--quarantine needs --on-error skip");
  if (!quarantine.empty()) options.on_skip = millstream::quarantine(own_file(quarantine));
  options.on_warning = [speaker = speaker()](const std::string& warning) {
    log_on_every_rank(speaker + "warning: " + warning);
  };
  options.phrasebook = phrasebook;
  return options;
}

NetworkOptions Common::network() const {
  // A driver alone is not enough: a model also needs cuBLAS and cuDNN.
  const Device chosen = choose_device(device, [](Device gpu) { const Scope trial({.device = gpu}); }, *this);
  return {.seed = seed, .scope = {.device = chosen, .threads = threads}};
}

void expect_rereadable(const std::string& path) {
  if (detail::kind_of(path) == FileKind::pipe) {
    throw Error({path}, {}, "it is read more than once, so it must be a regular file and not a pipe");
  }
}

}  // namespace millstream::command
