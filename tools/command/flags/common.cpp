#include "millstream/command/common.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "device_choice.hpp"
#include "millstream/command/log.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "millstream/pipeline/quarantine.hpp"
#include "millstream/trainer/run_folder.hpp"

namespace millstream::command {

namespace {

/// Then the input is probably of the wrong kind. A remote one has too many other ways to fail.
bool fails_from_its_start(const std::string& path, const Error& error) {
  const std::string_view message = error.what();
  return !detail::has_scheme(path) &&
         (message.starts_with(path + ": ") || message.starts_with(path + ":1: "));
}

/// The best checkpoint in a run's folder, or an empty string for any other path.
std::string checkpoint_in(const std::string& folder) {
  for (const std::filesystem::path& file : {RunFolder::best(folder), RunFolder::latest(folder)}) {
    if (std::error_code absent; std::filesystem::exists(file, absent)) return file;
  }
  return "";
}

}  // namespace

bool Common::could_skip(const Error& error) const {
  return on_error == "fail" && (error.stage() == "read_file" || error.stage() == "decode_image");
}

std::string Common::hint_for(const Error& error) const {
  if (!error.hint().empty()) return error.hint();
  if (could_skip(error)) return "--on-error skip drops such samples and lists them";
  for (const auto& [path, hint] : input_hints) {
    if (!fails_from_its_start(path, error)) continue;
    const std::string checkpoint = checkpoint_in(path);
    if (checkpoint.empty()) return hint;
    return fmt::format("that is a run's folder; name a checkpoint in it, such as {}", checkpoint);
  }
  return "";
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
