#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace CLI {
class App;
class Option;
}  // namespace CLI

// The guard on all that the command writes. No output replaces an input, or a file that is not an earlier
// output of its kind.
namespace millstream::command {

enum class Output : std::uint8_t {
  page,
  trace,
  sheet,
  position,
  quarantine,
  predictions,  ///< Of any model. Once the model is known, one of the last four kinds is checked.
  topology,
  matrix,
  dictionary,  ///< An existing one is read and extended, so its reader is the judge.
  folder,      ///< Whoever writes into it guards the files there.
  readings,
  classes,
  chances,
  answers,
};

/// Marks a flag as naming an output. The help lists such flags apart.
CLI::Option* as_output(CLI::Option* option, Output kind);
/// Throws an Error if any such flag of a command that has been parsed would destroy a file.
void guard_outputs(const CLI::App& app);

/// Throws an Error unless `path` is absent, empty or an earlier output of this kind.
void expect_replaceable(const std::filesystem::path& path, Output kind);
void write_output(const std::filesystem::path& path, Output kind, std::string_view contents);
/// Throws an Error if `folder` already holds `name`.
void refuse_to_overwrite(const std::filesystem::path& folder, const std::string& name);

}  // namespace millstream::command
