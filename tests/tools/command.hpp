#pragma once

#include <nlohmann/json.hpp>
#include <sstream>

#include "support/support.hpp"

using nlohmann::json;
using testing::HasSubstr;

inline constexpr const char* tiny_model = " --image-shape 48x16 --filters 8,16 --convolutions 1 --hidden 24";
inline constexpr const char* tiny_line_model =
    " --image-height 16 --filters 8,16,16 --pooling 2x2,2x2,1x1 --convolutions 1 --hidden 24 --residual";

struct Outcome {
  int status;
  std::string out;
  std::string log;
};

/// Runs the command as a user does, in a folder of its own.
class Command : public testing::Test {
 public:
  Outcome shell(const std::string& line) const {
    const int status = run_shell("cd '" + folder.path() + "' && " + line + " >out.log 2>err.log </dev/null");
    return {status, folder.read("out.log"), folder.read("err.log")};
  }

  Outcome run(const std::string& arguments, const std::string& prefix = "") const {
    return shell(prefix + " '" + program + "' " + arguments);
  }

  json result(const std::string& arguments, const std::string& prefix = "") const {
    const Outcome outcome = run(arguments + " --json", prefix);
    if (outcome.status != 0) throw std::runtime_error(arguments + ": " + outcome.log);
    return json::parse(outcome.out);
  }

  /// Runs the `sh` blocks of a page of the manual, in order.
  Outcome run_page(const std::string& name) const {
    std::string script = "set -e\nmillstream() { '" COMMAND "' \"$@\"; }\n";
    std::istringstream page(folder.read(SOURCE_DIR "/docs/" + name));
    bool in_code = false;
    for (std::string line; std::getline(page, line);) {
      if (line.starts_with("```")) {
        in_code = line == "```sh";
      } else if (in_code) {
        script += line + '\n';
      }
    }
    return shell("sh " + folder.write("page.sh", script));
  }

  void expect_failure(int status, const std::string& arguments, const std::string& message) const {
    const Outcome outcome = run(arguments);
    EXPECT_EQ(outcome.status, status) << arguments;
    EXPECT_THAT(outcome.log, HasSubstr(message)) << arguments;
  }

  void synth(const std::string& out, int count, int seed = 0) const {
    result("synth --alphabet 'AB7\"' --min-length 1 --max-length 3 --out " + out + " --count " +
           std::to_string(count) + " --seed " + std::to_string(seed));
  }

  Folder folder;
  std::string program = COMMAND;
};
