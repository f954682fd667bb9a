#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace millstream::command {

/// A kind of file that the command writes, and how to recognise one. An output may replace only an empty
/// file or an earlier output of its own kind.
struct Output {
  const char* placeholder = "";  ///< The word that stands for the path in the help.
  const char* description = "";  ///< What error messages call such a file, such as "a contact sheet".
  const char* start = "";        ///< A regular expression that the start of the file must match.
  const char* line = nullptr;    ///< A regular expression that each whole line of the first 4 KiB must match.
  bool is_image =
      false;  ///< Whether the file is an image, and so an input if it lies in a folder that is read.
  bool is_folder = false;  ///< Whether the path is a folder. The code that writes there must guard its files.
};

/// The kinds of output that several commands write.
namespace outputs {
/// A folder, whose files are guarded by the code that writes them.
inline constexpr Output folder{.placeholder = "DIR", .is_folder = true};
/// The web page of `--html`.
inline constexpr Output page{"PAGE", "a profile's page",
                             R"(<!DOCTYPE html>\n.*\n<title>.*</title><style>\n:root \{ color-scheme: )"};
/// The timeline of `--trace`.
inline constexpr Output trace{"TRACE", "a profile's trace",
                              R"(\{"traceEvents":\[.*?"args":\{"name":"millstream"\})"};
/// The contact sheet of `--sheet`.
inline constexpr Output sheet{"SHEET", "a contact sheet", R"([\s\S]{37}tEXtSoftware\x00Millstream)", nullptr,
                              true};
/// The reader's position of `--position`.
inline constexpr Output position{"POSITION", "a reader's position", R"((npy .*\n)?millstream-position )"};
/// The list of skipped samples of `--quarantine`.
inline constexpr Output quarantine{"LIST", "a list of skipped samples", ".+\n", ".+: [a-z_]+: .+"};
/// The network's topology of `inspect --topology`.
inline constexpr Output topology{"TOPOLOGY", "a topology",
                                 R"(\{\n  "inputs": \[\n.*\n.*\n.*\n *"layout": |\n\x02nn\x12)"};
/// One parameter's file of `inspect --matrices`.
inline constexpr Output matrix{"MATRIX", "a parameter's values", R"((-?\d+\.\d{4}[,\n])+[-.\d]*$)"};
/// The ONNX file of `export`.
inline constexpr Output onnx{"ONNX", "an ONNX model", R"(\x08\x07\x12\x0Amillstream)"};
}  // namespace outputs

/// Throws an `Error` unless `path` is absent, empty or an earlier output of this kind.
void expect_replaceable(const std::filesystem::path& path, const Output& kind);
/// Calls `expect_replaceable`, and then writes the file, which gets its name only once it is whole.
void write_output(const std::filesystem::path& path, const Output& kind, std::string_view contents);
/// Throws an `Error` if `folder` already holds a file or folder called `name`.
void refuse_to_overwrite(const std::filesystem::path& folder, const std::string& name);

/// A command line as a profile's page shows it. Each element is one flag with its values.
struct Invocation {
  std::vector<std::string> given;     ///< The command's name, and then the flags that were given.
  std::vector<std::string> defaults;  ///< The other flags, with their defaults.
};

/// The files that `profile` and `train` write a run's profile to. An empty path means no file.
struct ProfileFiles {
  /// Whether either file is asked for.
  bool wanted() const { return !html.empty() || !trace.empty(); }

  std::string html;   ///< The value of `--html`.
  std::string trace;  ///< The value of `--trace`.
};

}  // namespace millstream::command
