// The manual's site is generated from the help, and relies on its layout.

#include <regex>

#include "tools/command.hpp"

namespace {

class Help : public Command {
 public:
  /// Checks the help of this command and of all below it, and returns the number that take flags.
  int check(const std::string& command) const {
    SCOPED_TRACE(command);
    const Outcome outcome = run(command + " --help");
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.out, testing::StartsWith("Usage: millstream" + command + ' '));

    int leaves = 0;
    std::string heading;
    std::istringstream lines(outcome.out.substr(outcome.out.find('\n')));
    for (std::string line; std::getline(lines, line);) {
      if (line.starts_with("    millstream")) continue;
      EXPECT_LE(line.size(), 80) << line;
      if (!line.starts_with(' ')) heading = line;
      if (heading == "Commands:" && is_entry(line)) leaves += check(command + line.substr(1));
    }
    expect_whole_sentences(outcome.out);
    if (leaves > 0) return leaves;
    EXPECT_THAT(outcome.out, HasSubstr("\n\n    millstream" + command + ' '));
    EXPECT_THAT(outcome.out, HasSubstr("\n\nWith --json, the result has "));
    return 1;
  }

 private:
  static bool is_entry(const std::string& line) { return line.find_first_not_of(' ') == 2; }

  static void expect_whole_sentences(const std::string& help) {
    static const std::regex entry(R"(  \S+( \S+)?\t[A-Z].*[^ .]\.)");
    // Each entry becomes one line, with a tab for each of its line breaks.
    std::istringstream lines(std::regex_replace(help, std::regex("\n {6}"), "\t"));
    for (std::string line; std::getline(lines, line);)
      EXPECT_TRUE(!is_entry(line) || std::regex_match(line, entry)) << line;
  }
};

TEST_F(Help, DescribesEveryCommandAndFlagInOneLayout) { EXPECT_GE(check(""), 28); }

TEST_F(Help, EndsADescriptionWithTheDefaultTheChoicesAndOtherSpellings) {
  const std::string help = run("help train ctr").out;
  EXPECT_EQ(help, run("train ctr -h").out);
  EXPECT_THAT(help, testing::StartsWith("Usage: millstream train ctr --train FILE --out DIR [FLAGS]\n"));
  EXPECT_THAT(help, HasSubstr("\n  --model-type CHOICE\n"));
  EXPECT_THAT(std::regex_replace(help, std::regex("\\s+"), " "),
              HasSubstr("The default is classification. The choices are classification and regression. It is "
                        "also spelt --model_type."));
}

}  // namespace
