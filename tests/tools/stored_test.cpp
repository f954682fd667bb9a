#include "tools/command.hpp"

namespace {

using Stored = Command;

/// The last bits of a model's results depend on the build.
void expect_alike(const json& found, const json& expected) {
  if (!expected.is_number_float()) {
    EXPECT_EQ(found, expected);
    return;
  }
  EXPECT_NEAR(found.get<double>(), expected.get<double>(), 1e-4 * std::abs(expected.get<double>()));
}

TEST_F(Stored, FilesOfEveryReleaseGiveWhatTheyGaveThen) {
  int commands = 0;
  for (const auto& release : std::filesystem::directory_iterator(SOURCE_DIR "/tests/stored")) {
    if (!release.is_directory()) continue;
    const json answers = json::parse(folder.read((release.path() / "expected.json").native()));
    for (const auto& [command, answer] : answers.items()) {
      SCOPED_TRACE(release.path().native() + ": " + command);
      const auto on_a_copy = [&](const std::string& line) {
        std::filesystem::remove_all(folder / "copy");
        std::filesystem::copy(release, folder / "copy", std::filesystem::copy_options::recursive);
        return result(line, "env -C copy");
      };
      // Its files open under the same command line, but the pixels of 0.1 take the changelog's upgrade step.
      const bool resizes = release.path().filename() == "0.1" &&
                           (command.starts_with("read ocr") || command.starts_with("read images"));
      if (resizes) {
        EXPECT_EQ(on_a_copy(command)["samples"], answer["samples"]);
      }
      const json found = on_a_copy(command + (resizes ? " --no-antialias" : "")).flatten();
      const json expected = answer.flatten();
      for (const auto& [path, value] : expected.items()) {
        SCOPED_TRACE(path);
        expect_alike(found.at(path), value);
      }
      ++commands;
    }
  }
  EXPECT_GT(commands, 0);
}

}  // namespace
