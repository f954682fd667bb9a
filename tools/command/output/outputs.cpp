#include "outputs.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <fstream>
#include <map>
#include <regex>
#include <sstream>

#include "millstream/pipeline/detail/files.hpp"
#include "millstream/pipeline/error.hpp"

namespace millstream::command {
namespace {

namespace fs = std::filesystem;

constexpr const char* output_group = "Outputs";

struct OutputKind {
  const char* placeholder;  // In the help.
  const char* description;
  // Regular expressions for how such a file begins, and for each whole line of its first few KiB.
  const char* start = "";
  const char* line = nullptr;
};

const std::map<Output, OutputKind>& output_kinds() {
  static const std::map<Output, OutputKind> kinds{
      {Output::page,
       {"PAGE", "a profile's page",
        R"(<!DOCTYPE html>\n.*\n<title>.*</title><style>\n:root \{ color-scheme: )"}},
      {Output::trace,
       {"TRACE", "a profile's trace", R"(\{"traceEvents":\[.*?"args":\{"name":"millstream"\})"}},
      {Output::sheet, {"SHEET", "a contact sheet", R"([\s\S]{37}tEXtSoftware\x00Millstream)"}},
      {Output::position, {"POSITION", "a reader's position", R"((npy .*\n)?millstream-position )"}},
      {Output::quarantine, {"LIST", "a list of skipped samples", ".+\n", ".+: [a-z_]+: .+"}},
      {Output::predictions, {"PREDICTIONS", ""}},
      {Output::topology,
       {"TOPOLOGY", "a topology", R"(\{\n  "inputs": \[\n.*\n.*\n.*\n *"layout": |\n\x02nn\x12)"}},
      {Output::matrix, {"MATRIX", "a parameter's values", R"((-?\d+\.\d{4}[,\n])+[-.\d]*$)"}},
      {Output::dictionary, {"DICTIONARY", ""}},
      {Output::folder, {"DIR", ""}},
      {Output::readings,
       {"", "a file of a recogniser's predictions", "\n?.+\n",
        R"([^\t]+\t.*\t[01]\.\d{4}|(Output|Target) Transcription: .*|)"}},
      {Output::classes,
       {"", "a file of a classifier's predictions", ".+\n", R"(.+\t\d+\t[01]\.\d{6}( [01]\.\d{6})+)"}},
      {Output::chances,
       {"", "a file of click predictions", R"([01\n]*\d\.\d{3}.*\n)",
        R"(0\.\d{1,13}|[01]|\d(\.\d{1,9})?e-\d+)"}},
      {Output::answers,
       {"", "a file of answers", R"(\{\n".*": "|[01]\.\d{4}\t.*\n|query:\t.*\ndocuments:)"}}};
  return kinds;
}

bool looks_like(const OutputKind& kind, const std::string& head) {
  if (!std::regex_search(head, std::regex(kind.start), std::regex_constants::match_continuous)) return false;
  if (kind.line == nullptr) return true;
  const std::regex pattern(kind.line);
  std::istringstream whole_lines(head.substr(0, head.rfind('\n') + 1));
  for (std::string line; std::getline(whole_lines, line);) {
    if (!std::regex_match(line, pattern)) return false;
  }
  return true;
}

Output kind_of(const CLI::Option& option) {
  const auto found = std::ranges::find_if(output_kinds(), [&](const auto& kind) {
    return option.get_type_name().ends_with(kind.second.placeholder);
  });
  return found->first;
}

bool names_inputs(const CLI::Option* option) {
  const std::string type = option->get_type_name();
  return option->get_group() != output_group && (type == "FILE" || type == "DIR" || type == "PATH");
}

fs::path resolved(const fs::path& path) {
  std::error_code unreachable;
  return fs::weakly_canonical(fs::absolute(path), unreachable);
}

void refuse_to_replace_inputs(const CLI::App& app, const std::string& path, Output kind) {
  std::error_code absent;
  if (!fs::is_regular_file(path, absent)) return;
  for (const CLI::Option* option : app.get_options(names_inputs)) {
    if (kind == Output::dictionary && option->check_name("--from")) continue;  // It is extended in place.
    for (const std::string& input : option->results()) {
      // A folder's images are inputs, and only a sheet could be one of those.
      const bool is_among = kind == Output::sheet && option->get_positional() &&
                            resolved(path).native().starts_with((resolved(input) / "").native());
      if (is_among || fs::equivalent(path, input, absent))
        throw Error({path}, {}, "the output would replace an input", "choose another name");
    }
  }
}

}  // namespace

CLI::Option* as_output(CLI::Option* option, Output kind) {
  return option->group(output_group)->type_name(output_kinds().at(kind).placeholder);
}

void guard_outputs(const CLI::App& app) {
  std::map<fs::path, std::string> flags;
  for (const CLI::Option* option : app.get_options()) {
    if (option->get_group() != output_group || option->count() == 0) continue;
    const Output kind = kind_of(*option);
    if (kind == Output::folder) continue;
    const std::string& path = option->results().back();
    refuse_to_replace_inputs(app, path, kind);
    expect_replaceable(path, kind);
    if (const auto [first, is_new] = flags.emplace(resolved(path), option->get_name()); !is_new)
      throw Error({path}, {},
                  fmt::format("both {} and {} name this file", first->second, option->get_name()));
  }
}

void expect_replaceable(const fs::path& path, Output kind) {
  std::error_code absent;
  if (!fs::is_regular_file(path, absent) || fs::is_empty(path, absent)) return;
  std::string head(4096, '\0');
  head.resize(std::ifstream(path).read(head.data(), std::ssize(head)).gcount());
  const OutputKind& wanted = output_kinds().at(kind);
  if (!looks_like(wanted, head)) {
    throw Error({path.native()}, {},
                fmt::format("the file already exists, and is not {} from Millstream", wanted.description),
                "choose another name, or delete the file");
  }
}

void write_output(const fs::path& path, Output kind, std::string_view contents) {
  expect_replaceable(path, kind);
  detail::replace_file(path, contents);
}

void refuse_to_overwrite(const fs::path& folder, const std::string& name) {
  std::error_code ignored;
  if (fs::exists(folder / name, ignored))
    throw Error((folder / name).native() + " already exists", "choose another folder, or delete it");
}

}  // namespace millstream::command
