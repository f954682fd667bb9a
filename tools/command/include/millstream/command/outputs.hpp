#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

// The guard on all that the command writes. No output replaces an input, or a file that is not an earlier
// output of its kind.
namespace millstream::command {

/// A kind of output, and how a file of that kind is known again.
struct Output {
  const char* placeholder = "";  ///< In the help.
  const char* description = "";  ///< Ends the sentence "The file is not...".
  const char* start = "";        ///< A regular expression for how the file begins.
  const char* line = nullptr;    ///< A regular expression for each whole line of its first few KiB.
  bool is_image = false;         ///< Then it would also be an input, if it lay in a folder that is read.
  bool is_folder = false;        ///< Then whoever writes into it guards the files there.
};

namespace outputs {
inline constexpr Output folder{.placeholder = "DIR", .is_folder = true};
inline constexpr Output page{"PAGE", "a profile's page",
                             R"(<!DOCTYPE html>\n.*\n<title>.*</title><style>\n:root \{ color-scheme: )"};
inline constexpr Output trace{"TRACE", "a profile's trace",
                              R"(\{"traceEvents":\[.*?"args":\{"name":"millstream"\})"};
inline constexpr Output sheet{"SHEET", "a contact sheet", R"([\s\S]{37}tEXtSoftware\x00Millstream)", nullptr,
                              true};
inline constexpr Output position{"POSITION", "a reader's position", R"((npy .*\n)?millstream-position )"};
inline constexpr Output quarantine{"LIST", "a list of skipped samples", ".+\n", ".+: [a-z_]+: .+"};
inline constexpr Output topology{"TOPOLOGY", "a topology",
                                 R"(\{\n  "inputs": \[\n.*\n.*\n.*\n *"layout": |\n\x02nn\x12)"};
inline constexpr Output matrix{"MATRIX", "a parameter's values", R"((-?\d+\.\d{4}[,\n])+[-.\d]*$)"};
inline constexpr Output onnx{"ONNX", "an ONNX model", R"(\x08\x07\x12\x0Amillstream)"};
}  // namespace outputs

/// Throws an Error unless `path` is absent, empty or an earlier output of this kind.
void expect_replaceable(const std::filesystem::path& path, const Output& kind);
void write_output(const std::filesystem::path& path, const Output& kind, std::string_view contents);
/// Throws an Error if `folder` already holds `name`.
void refuse_to_overwrite(const std::filesystem::path& folder, const std::string& name);

/// A command line, as a profile's page shows it: each flag with its values.
struct Invocation {
  std::vector<std::string> given;  ///< The verb comes first.
  std::vector<std::string> defaults;
};

/// Where `profile` and `train` write a run's profile, if anywhere.
struct ProfileFiles {
  bool wanted() const { return !html.empty() || !trace.empty(); }

  std::string html;
  std::string trace;
};

}  // namespace millstream::command
