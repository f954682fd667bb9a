#include "millstream/command/outputs.hpp"

#include <fmt/format.h>

#include <fstream>
#include <regex>
#include <sstream>

#include "millstream/pipeline/detail/files.hpp"
#include "millstream/pipeline/error.hpp"

namespace millstream::command {
namespace {

namespace fs = std::filesystem;

bool looks_like(const Output& kind, const std::string& head) {
  if (!std::regex_search(head, std::regex(kind.start), std::regex_constants::match_continuous)) return false;
  if (kind.line == nullptr) return true;
  const std::regex pattern(kind.line);
  std::istringstream whole_lines(head.substr(0, head.rfind('\n') + 1));
  for (std::string line; std::getline(whole_lines, line);) {
    if (!std::regex_match(line, pattern)) return false;
  }
  return true;
}

}  // namespace

void expect_replaceable(const fs::path& path, const Output& kind) {
  std::error_code absent;
  if (!fs::is_regular_file(path, absent) || fs::is_empty(path, absent)) return;
  std::string head(4096, '\0');
  head.resize(std::ifstream(path).read(head.data(), std::ssize(head)).gcount());
  if (!looks_like(kind, head)) {
    throw Error({path.native()}, {},
                fmt::format("the file already exists, and is not {} from Millstream", kind.description),
                "choose another name, or delete the file");
  }
}

void write_output(const fs::path& path, const Output& kind, std::string_view contents) {
  expect_replaceable(path, kind);
  detail::replace_file(path, contents);
}

void refuse_to_overwrite(const fs::path& folder, const std::string& name) {
  std::error_code ignored;
  if (fs::exists(folder / name, ignored))
    throw Error((folder / name).native() + " already exists", "choose another folder, or delete it");
}

}  // namespace millstream::command
