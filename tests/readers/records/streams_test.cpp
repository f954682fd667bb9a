#include <sys/stat.h>

#include <csignal>
#include <thread>

#include "millstream/readers.hpp"
#include "support/support.hpp"

namespace {

using testing::ElementsAre;
using testing::EndsWith;

std::string gzipped(const Folder& folder, const std::string& text) {
  EXPECT_EQ(run_shell("gzip -f " + folder.write("packed", text)), 0);
  return folder.read("packed.gz");
}

std::vector<std::string> text_lines_of(const std::string& bytes, const ms::LineOptions& options = {}) {
  const Folder folder;
  return collect(ms::text_lines(folder.write("t.txt", bytes), options));
}

TEST(TextLines, TakeAnyLineEndingAndKeepBlankLines) {
  EXPECT_THAT(text_lines_of("\uFEFFone\r\n\r\ntwo\rthree\n\nfour"),
              ElementsAre("one", "", "two", "three", "", "four"));
  EXPECT_THAT(text_lines_of(""), ElementsAre());
  EXPECT_THAT(text_lines_of("x"), ElementsAre("x"));
  EXPECT_THAT(text_lines_of("a\n--b----c", {.separator = "--"}), ElementsAre("a\n", "b", "", "c"));
}

TEST(TextLines, JoinLinesAndEndingsAcrossBlocks) {
  for (std::size_t length = 65'532; length <= 65'540; ++length) {
    const std::string line(length, 'z');
    EXPECT_THAT(text_lines_of(line + "\r\ny\r\n"), ElementsAre(line, "y"));
    EXPECT_THAT(text_lines_of(line + "\r\n"), ElementsAre(line));
    EXPECT_THAT(text_lines_of(line + "<>|y<", {.separator = "<>|"}), ElementsAre(line, "y<"));
  }
}

TEST(TextLines, RefuseAnEndlessLineAndOtherEncodings) {
  EXPECT_EQ(error_of(ms::text_lines("/dev/zero")),
            "/dev/zero:1: text_lines: the line is over the limit of 16 MiB");
  EXPECT_THAT(error_of([] { text_lines_of("ok\ncaf\xE9\n"); }),
              EndsWith("t.txt:2: text_lines: the text is not UTF-8"));
  EXPECT_THAT(text_lines_of("caf\xE9\n", {.check_utf8 = false}), ElementsAre("caf\xE9"));
}

TEST(TextLines, ReadGzipAndNoticeDamage) {
  const Folder folder;
  std::string text;
  for (int n = 0; n < 100'000; ++n) text += std::to_string(n * 7919) + '\n';
  std::string packed = gzipped(folder, text);
  EXPECT_EQ(text_lines_of(packed + gzipped(folder, "last")), text_lines_of(text + "last"));
  const std::string padding(100'000, '\0');
  EXPECT_EQ(text_lines_of(packed + padding + gzipped(folder, "last") + padding),
            text_lines_of(text + "last"));
  EXPECT_THAT(error_of([&] { text_lines_of(packed + padding + "junk"); }), testing::HasSubstr("damaged"));
  EXPECT_THAT(error_of([&] { text_lines_of(packed.substr(0, packed.size() - 1)); }),
              EndsWith("the gzip data is cut short"));
  packed[packed.size() - 6] ^= 1;
  EXPECT_THAT(error_of([&] { text_lines_of(packed); }),
              EndsWith("the gzip data is damaged: incorrect data check"));
}

TEST(TextLines, OfAFileThatIsCutInMidRunEndInAnErrorAndNoPartLine) {
  const Folder folder;
  std::string text;
  for (int n = 0; n < 200'000; ++n) text += "a whole line\n";
  const std::string path = folder.write("t.txt", text);
  EXPECT_EQ(error_of([&] {
              for (const std::string& line : ms::text_lines(path).open({.threads = 1, .chunk_size = 10})) {
                ASSERT_EQ(line, "a whole line");
                if (!std::exchange(text, "").empty()) std::filesystem::resize_file(path, 1'000'005);
              }
            }),
            path + ": text_lines: the file changed while it was being read");
}

TEST(TextLines, KnowTheirFileByItsContents) {
  const Folder folder;
  const auto position = ms::text_lines(folder.write("a.txt", "1\n2\n")).open().position();
  EXPECT_EQ(ms::text_lines(folder.write("moved.txt", "1\n2\n")).open().position(), position);
  EXPECT_NE(ms::text_lines(folder.write("a.txt", "1\n3\n")).open().position(), position);
}

TEST(TextLines, GiveNoPositionInAFileThatWasReplaced) {
  const Folder folder;
  auto run = ms::text_lines(folder.write("a.txt", "1\n2\n")).open();
  EXPECT_EQ(*run.begin(), "1");
  std::filesystem::rename(folder.write("new.txt", "0\n1\n2\n"), folder / "a.txt");
  EXPECT_THAT(error_of([&] { run.position(); }), EndsWith("has changed since it was opened"));
}

TEST(TextLines, OfAPipeThatNobodyWritesCanBeLeft) {
  const Folder folder;
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  const ms::OpenOptions impatient{.stall_after = std::chrono::milliseconds(200),
                                  .on_warning = [](const std::string& report) { throw ms::Error(report); }};
  EXPECT_THAT(error_of([&] { collect(ms::text_lines(folder / "pipe"), impatient); }),
              testing::HasSubstr("still waiting for input"));
}

TEST(Process, StartsForEachPassAndShowsItsArgumentsToNoShell) {
  const auto lines = ms::process_lines({"printf", "%s\\n%s", "a b; $(c) *", "tail"});
  for (int pass = 0; pass < 2; ++pass) EXPECT_THAT(collect(lines), ElementsAre("a b; $(c) *", "tail"));
  EXPECT_THAT(collect(ms::process_lines({"sh", "-c", "echo packed | gzip"})), ElementsAre("packed"));
  EXPECT_THAT(collect(ms::process_blocks({"printf", "abc\\ndef"}, 3)), ElementsAre("abc", "\nde", "f"));
}

TEST(Process, ThatFailsIsAnErrorAfterItsLines) {
  std::vector<std::string> lines;
  EXPECT_EQ(error_of([&] {
              for (const auto& line : ms::process_lines({"sh", "-c", "echo one; exit 3"}).open())
                lines.push_back(line);
            }),
            "sh: process_lines: the program failed with status 3");
  EXPECT_THAT(lines, ElementsAre("one"));
  EXPECT_EQ(error_of(ms::process_lines({"sh", "-c", "kill -9 $$"})),
            "sh: process_lines: the program was killed by signal 9");
  EXPECT_EQ(error_of(ms::process_lines({"no-such-program"})),
            "process_lines: no-such-program: No such file or directory");
}

TEST(Process, AndItsChildrenEndAsSoonAsTheyAreNotWanted) {
  const auto is_running = [](const std::string& id) {
    return run_shell("grep -qs '^State:.[RSD]' /proc/" + id + "/status") == 0;
  };
  const auto sleeper = ms::process_lines({"sh", "-c", "sleep 1000 & echo $!; wait"});
  for (const bool by_cancel : {false, true}) {
    auto run = (by_cancel ? sleeper : sleeper | ms::shuffle(1) | ms::take(1)).open({.threads = 1});
    const std::string id = *run.begin();
    if (by_cancel) {
      EXPECT_TRUE(is_running(id));
      run.cancel();
    }
    while (is_running(id)) std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

}  // namespace
