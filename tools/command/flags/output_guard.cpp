#include "output_guard.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <map>

#include "millstream/pipeline/detail/files.hpp"

namespace millstream::command {
namespace {

namespace fs = std::filesystem;

fs::path resolved(const fs::path& path) {
  std::error_code unreachable;
  return fs::weakly_canonical(fs::absolute(path), unreachable);
}

void refuse_to_replace_inputs(const Flags& flags, const std::string& path, const Output& kind) {
  std::error_code absent;
  if (!fs::is_regular_file(path, absent)) return;
  for (const Flag& flag : flags.all()) {
    if (!flag.is_input() || flag.is_replaceable()) continue;
    for (const std::string& input : flag.values()) {
      const bool is_among = kind.is_image && flag.is_positional() &&
                            resolved(path).native().starts_with((resolved(input) / "").native());
      if (is_among || fs::equivalent(path, input, absent))
        throw Error({path}, {}, "the output would replace an input", "choose another name");
    }
  }
}

}  // namespace

void guard_outputs(const Flags& flags) {
  std::map<fs::path, std::string> writers;
  for (const Flag& flag : flags.all()) {
    const std::optional<Output>& kind = flag.output();
    if (!kind || !flag.given()) continue;
    const std::string& path = flag.values().back();
    detail::expect_local(path, kind->is_folder ? "a folder that is written" : "a file that is written");
    if (kind->is_folder) continue;
    refuse_to_replace_inputs(flags, path, *kind);
    expect_replaceable(path, *kind);
    if (const auto [first, is_new] = writers.emplace(resolved(path), flag.name()); !is_new)
      throw Error({path}, {}, fmt::format("both --{} and --{} name this file", first->second, flag.name()));
  }
}

}  // namespace millstream::command
